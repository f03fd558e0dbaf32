package bench

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/sort/input"
	"github.com/blocksort/blocksort/sorting"
)

// DistributionNames returns the names of the artificial inputs, with the uniform one first.
func DistributionNames() (names []string) {
	for _, d := range input.Distributions {
		names = append(names, d.Name)
	}
	return names
}

// SetNames returns the names of the realistic inputs.
func SetNames() (names []string) {
	for _, s := range input.Sets {
		names = append(names, s.Name)
	}
	return names
}

// InputsOf returns the names of the benchmark's distributions, and of those of its sets that have keys of a type.
func (b *Sort) InputsOf(typeName string) []string {
	lacksType := func(name string) bool {
		return !input.Sets[slices.Index(SetNames(), name)].Has(keyTypes[typeName].order)
	}
	return slices.Concat(b.Distributions, slices.DeleteFunc(slices.Clone(b.Sets), lacksType))
}

// makeKeys returns the keys of a distribution or a set, and saves them if the benchmark says so.
func makeKeys[K sorting.Key](b *Sort, name string, length int) (keys []K, err error) {
	if i := slices.Index(DistributionNames(), name); i >= 0 {
		keys = input.Make[K](input.Distributions[i], length, 0)
	} else if keys, err = input.MakeSet[K](input.Sets[slices.Index(SetNames(), name)], length, b.corpus()); err != nil {
		return nil, err
	}
	if b.SaveTo != "" {
		err = save(filepath.Join(b.SaveTo, fmt.Sprintf("%s.%T", name, K(0))), gpu.Bytes(keys))
	}
	return keys, err
}

func (b *Sort) corpus() fs.FS {
	if b.Corpus == "" {
		return nil
	}
	return os.DirFS(b.Corpus)
}

// save writes a file of gigabytes, on all cores.
func save(path string, data []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var first sync.Once
	onAllCores(len(data), func(start, end int) {
		if _, failure := file.WriteAt(data[start:end], int64(start)); failure != nil {
			first.Do(func() { err = failure })
		}
	})
	return errors.Join(err, file.Close())
}
