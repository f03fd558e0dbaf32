//go:build !purego

package quick

import "golang.org/x/sys/cpu"

// mostRows is how many vectors the largest sorting network holds. internal/generate has the source of the assembly.
const mostRows = 16

func vectorForms() (forms []form) {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasPOPCNT {
		return nil
	}
	if cpu.X86.HasAVX512F {
		forms = append(forms, form{
			"AVX-512",
			loops[int32]{16, 16 * mostRows, partition32AVX512, sortFew32AVX512, encode32AVX512, decode32AVX512},
			loops[int64]{8, 8 * mostRows, partition64AVX512, sortFew64AVX512, encode64AVX512, decode64AVX512},
		})
	}
	return append(forms, form{
		"AVX2",
		loops[int32]{8, 8 * mostRows, partition32AVX2, sortFew32AVX2, encode32AVX2, decode32AVX2},
		loops[int64]{4, 4 * mostRows, partition64AVX2, sortFew64AVX2, encode64AVX2, decode64AVX2},
	})
}

func partition32AVX2(keys []int32, pivot int32) (lows int)
func sortFew32AVX2(keys []int32)
func encode32AVX2(keys []int32, magnitude, nans, flip int32)
func decode32AVX2(keys []int32, magnitude, nans, flip int32)

func partition64AVX2(keys []int64, pivot int64) (lows int)
func sortFew64AVX2(keys []int64)
func encode64AVX2(keys []int64, magnitude, nans, flip int64)
func decode64AVX2(keys []int64, magnitude, nans, flip int64)

func partition32AVX512(keys []int32, pivot int32) (lows int)
func sortFew32AVX512(keys []int32)
func encode32AVX512(keys []int32, magnitude, nans, flip int32)
func decode32AVX512(keys []int32, magnitude, nans, flip int32)

func partition64AVX512(keys []int64, pivot int64) (lows int)
func sortFew64AVX512(keys []int64)
func encode64AVX512(keys []int64, magnitude, nans, flip int64)
func decode64AVX512(keys []int64, magnitude, nans, flip int64)
