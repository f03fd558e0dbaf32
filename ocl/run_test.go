package ocl_test

import (
	"testing"

	"github.com/blocksort/blocksort/ocl"
)

func TestARangeInThreeDimensions(t *testing.T) {
	d := testDevice(t)
	program := build(t, d, `kernel void mark(global uint *out) {
		size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
		out[x + 4 * (y + 3 * z)] = 1000 * get_work_dim() + 100 * get_group_id(2) + 10 * get_group_id(1) + get_group_id(0);
	}`)
	var want []uint32
	for i := range uint32(4 * 3 * 6) {
		x, y, z := i%4, i/4%3, i/12
		want = append(want, 3000+z/3*100+y*10+x/2)
	}
	out := upload(t, d, make([]uint32, len(want)))
	if err := program.RunND("mark", ocl.NDRange{Items: []int{4, 3, 6}, GroupSize: []int{2, 1, 3}}, out); err != nil {
		t.Fatal(err)
	}
	wantContents(t, out, want)

	for text, r := range map[string]ocl.NDRange{
		"has 0 dimensions":                 {},
		"has 4 dimensions":                 {Items: []int{1, 1, 1, 1}},
		"its work-groups have 1":           {Items: []int{1, 1}, GroupSize: []int{1}},
		"negative size":                    {Items: []int{1, -1}},
		"3 work-items do not make whole":   {Items: []int{4, 3}, GroupSize: []int{2, 2}},
		"whole groups of 0":                {Items: []int{4, 3}, GroupSize: []int{2, 0}},
		"work-group of 65536 work-items i": {Items: []int{256, 256}, GroupSize: []int{256, 256}},
	} {
		wantError(t, program.RunND("mark", r, out), text)
	}
}

func TestLocalArguments(t *testing.T) {
	d := testDevice(t)
	program := build(t, d, `kernel void reverse(global uint *x, local uint *shared) {
		shared[get_local_id(0)] = x[get_global_id(0)];
		barrier(CLK_LOCAL_MEM_FENCE);
		x[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
	}`)
	x, threes := upload(t, d, []uint32{1, 2, 3, 4, 5, 6}), ocl.Range{Items: 6, GroupSize: 3}
	if err := program.Run("reverse", threes, x, ocl.Local[uint32](3)); err != nil {
		t.Fatal(err)
	}
	wantError(t, program.Run("reverse", threes, x, ocl.Local[uint32](0)), "cannot have 0 elements")
	wantError(t, program.Run("reverse", threes, x, ocl.Local[uint64](1<<61)), "cannot have")
	wantError(t, program.Run("reverse", threes, x, ocl.Local[byte](1<<30)), "ask for 1073741824 bytes of local memory")
	wantError(t, program.Run("reverse", threes, ocl.Local[uint32](3), ocl.Local[uint32](3)), "x): only a pointer to local memory")
	wantContents(t, x, []uint32{3, 2, 1, 6, 5, 4})
}
