package gpu_test

import (
	"errors"
	"testing"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

type countedRecipe struct {
	text string
	made *int
}

func (r countedRecipe) Source() gpu.Source {
	*r.made++
	return gpu.Source{Text: r.text}
}

func TestARecipeIsFollowedUntilItBuilds(t *testing.T) {
	d := gputest.Twin(t)
	good, bad := countedRecipe{"kernel void nothing(void) {}", new(int)}, countedRecipe{"nonsense", new(int)}
	want, err := d.Program(gpu.Source{Text: good.text})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if got, err := d.ProgramOf(good); got != want || err != nil {
			t.Errorf("another program than that of the same source, or an error: %v", err)
		}
		if _, err := d.ProgramOf(bad); !errors.As(err, new(*gpu.BuildError)) {
			t.Errorf("bad source gives %v", err)
		}
	}
	if *good.made != 1 || *bad.made != 2 {
		t.Errorf("the good source was made %d times, and the bad one %d", *good.made, *bad.made)
	}
}
