package selftest

import (
	"strings"
	"testing"

	"github.com/blocksort/blocksort/internal/bz/encode/device"
	"github.com/blocksort/blocksort/internal/gpu/gputest"
)

func TestBlamesThePlantedStageOfTheEncoderAlone(t *testing.T) {
	d := gputest.Trusted(t) // an untrusted device would remember that its encoder is wrong
	for stage := range device.Stages {
		t.Run(stage.String(), func(t *testing.T) {
			defer device.EngineFor(d, 0).PlantFault(stage)()
			want := Passed
			for _, r := range encoderStages(t.Context(), d, 2) {
				if r.Stage == stage.String() {
					want = Failed
				} else if want == Failed {
					want = Unreached
				}
				if r.Outcome != want || (r.Error != "") != (want == Failed) {
					t.Errorf("want %s, got %+v", want, r)
				}
			}
			if want == Passed {
				t.Error("the stage has no line")
			}
			if r := manySpans(t.Context(), d, 2); r.Outcome != Failed {
				t.Errorf("got %+v", r)
			}
			if r := wholeStream(t.Context(), d, 2); r.Outcome != Failed || !strings.Contains(r.Error, stage.String()) {
				t.Errorf("got %+v", r)
			}
		})
	}
}
