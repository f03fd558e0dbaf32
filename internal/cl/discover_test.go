package cl

import (
	"slices"
	"strings"
	"testing"
)

func TestACardUnderTwoDriversIsListedOnce(t *testing.T) {
	const rocm, card = "AMD Accelerated Parallel Processing", "0000:03:00.0"
	devices, problems := withoutDuplicates([]Device{
		{Name: "twice", platform: 1, Platform: "rusticl", PCIAddress: card},
		{Name: "only in Mesa", platform: 1, Platform: "rusticl", PCIAddress: "0000:00:02.0"},
		{Name: "no address", platform: 1, Platform: "rusticl"},
		{Name: "first part", platform: 2, Platform: rocm, PCIAddress: card},
		{Name: "second part", platform: 2, Platform: rocm, PCIAddress: card},
		{Name: "no address either", platform: 3, Platform: PoCLPlatform},
	})
	var names []string
	for _, d := range devices {
		names = append(names, d.Name)
	}
	if want := []string{"only in Mesa", "no address", "first part", "second part", "no address either"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
	if len(problems) != 1 || !strings.Contains(problems[0].Error(), "twice (rusticl) is the card at "+card+", which is used through "+rocm) {
		t.Errorf("the problems are %v", problems)
	}
}
