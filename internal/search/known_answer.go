package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/blocksort/blocksort/internal/gpu"
	"github.com/blocksort/blocksort/internal/search/automaton"
	"github.com/blocksort/blocksort/internal/search/device"
)

// passKnownAnswer has an untrusted device search a small text. That is the only check there can be, since nothing short of
// searching again would show that a line was missed. Like a search, it does not wait for memory.
func passKnownAnswer(d *gpu.Device, account *gpu.Account) error {
	return d.KnownAnswer("the search", func() (right bool, err error) {
		m, err := DefaultTuning.Compile(Query{Patterns: []string{`^1\d*7 -*$`}})
		if err != nil {
			return false, err
		}
		text, want := knownText()
		buffers, err := account.AllocNow(int64(len(text)))
		if errors.Is(err, gpu.ErrNoMemory) {
			return false, device.ErrUnsuited
		} else if err != nil {
			return false, err
		}
		defer buffers.Release()
		if err := buffers[0].Upload(context.Background(), 0, text); err != nil {
			return false, err
		}
		request := device.Request{Automaton: m.automaton, Tuning: DefaultTuning.Device}
		found, _, err := device.Search(account, device.Text{Buffer: buffers[0], Size: len(text)}, request)
		if err != nil {
			return false, err
		}
		defer found.Release()
		var got []string
		for i := range found.Lines {
			if line := &found.Lines[i]; line.Mark == automaton.Selected {
				got = append(got, string(found.Text(line)))
			}
		}
		return slices.Equal(got, want), nil
	})
}

// knownText returns numbered lines, of which some cross several chunks, and those whose numbers start with 1 and end with
// 7. The first and the last few, which a device leaves to the host, are not among those.
func knownText() (text []byte, selected []string) {
	for number := range 300 {
		line := fmt.Appendf(nil, "%d %s", number, bytes.Repeat([]byte("-"), number*number%700))
		if digits, _, _ := bytes.Cut(line, []byte(" ")); digits[0] == '1' && number%10 == 7 {
			selected = append(selected, string(line))
		}
		text = append(append(text, line...), '\n')
	}
	return text, selected
}
