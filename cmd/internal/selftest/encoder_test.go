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
			wantBlamed(t, stage.String(), encoderStages(t.Context(), d, 2))
			if r := manySpans(t.Context(), d, 2); r.Outcome != Failed {
				t.Errorf("got %+v", r)
			}
			if r := wholeStream(t.Context(), d, 2); r.Outcome != Failed || !strings.Contains(r.Error, stage.String()) {
				t.Errorf("got %+v", r)
			}
		})
	}
}
