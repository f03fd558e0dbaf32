package bzcmd

import (
	"testing"

	"github.com/blocksort/blocksort/cmd/internal/cmdtest"
)

func TestNoReleasedFlagIsGone(t *testing.T) {
	cmdtest.WantReleasedFlags(t, cmdtest.FlagLines(program, new(settings).flags()))
}
