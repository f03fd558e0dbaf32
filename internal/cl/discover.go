package cl

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

// The names of the platforms that get special treatment.
const (
	nvidiaPlatform   = "NVIDIA CUDA"
	PoCLPlatform     = "Portable Computing Language"
	OclgrindPlatform = "Oclgrind"
)

// thirdPartyPlatforms can drive a card that also has a driver from its maker.
var thirdPartyPlatforms = []string{PoCLPlatform, "rusticl", "Clover", "clvk", "OpenCLOn12"}

// Discover lists the devices that can run OpenCL C 1.2, in the drivers' order. Each problem names a runtime or a device
// that is installed but left out, and says why. One broken driver does not hide the others.
func Discover() (devices []Device, problems []error) {
	defer keepSignalHandlers()()
	platforms, err := loaderPlatforms()
	if err != nil {
		problems = append(problems, err)
	}
	if !slices.ContainsFunc(platforms, func(p handle) bool { return platformName(p) == nvidiaPlatform }) {
		direct, err := nvidiaPlatforms()
		if err != nil {
			problems = append(problems, err)
		}
		platforms = append(platforms, direct...)
	}
	var all []Device
	for _, platform := range platforms {
		found, more := platformDevices(platform)
		all, problems = append(all, found...), append(problems, more...)
	}
	devices, duplicates := withoutDuplicates(all)
	return devices, append(problems, duplicates...)
}

func platformName(platform handle) string {
	const name = 0x0902
	text, _ := platform.driver.text(getPlatformInfo, platform.id, name)
	return text
}

// list calls clGetPlatformIDs or clGetDeviceIDs. The query is the arguments that come before the count.
func (d *driver) list(f function, query ...uintptr) ([]handle, error) {
	const most = 256
	var ids [most]uintptr
	var count uint32
	if err := d.callWithTail(f, query, most, uintptr(unsafe.Pointer(&ids)), uintptr(unsafe.Pointer(&count))); err != nil {
		return nil, err
	}
	if count == 0 {
		return nil, errors.New(functionNames[f] + " lists none")
	}
	handles := make([]handle, min(count, most))
	for i := range handles {
		handles[i] = handle{d, ids[i]}
	}
	return handles, nil
}

func platformDevices(platform handle) (devices []Device, problems []error) {
	name := platformName(platform)
	handles, err := platform.driver.list(getDeviceIDs, platform.id, typeAll)
	if err != nil {
		return nil, []error{noDeviceError(name, err)}
	}
	for _, h := range handles {
		if name == OclgrindPlatform {
			oclgrind.Store(h.driver)
		}
		d := Device{handle: h, platform: platform.id, Platform: name}
		d.describe()
		if lack := d.lack(); lack != "" {
			problems = append(problems, fmt.Errorf("%s (%s) %s", d.Name, name, lack))
		} else {
			devices = append(devices, d)
		}
	}
	return devices, problems
}

// usualCauses says, for some platforms, what most often keeps them from offering a device.
var usualCauses = map[string]string{
	nvidiaPlatform: "check that nvidia-smi sees the card, and that CUDA_VISIBLE_DEVICES does not hide it",
	PoCLPlatform:   "check POCL_DEVICES, and that it can write to POCL_CACHE_DIR or ~/.cache",
	"rusticl":      "it offers only the drivers that RUSTICL_ENABLE names, such as radeonsi or iris",
}

func noDeviceError(platform string, cause error) error {
	err := fmt.Errorf("the runtime %s is installed, but offers no device (%w)", platform, cause)
	if advice, ok := usualCauses[platform]; ok {
		return fmt.Errorf("%w: %s", err, advice)
	}
	return err
}

// withoutDuplicates keeps one device for a card that several platforms offer, since each would count on all of its
// memory. The maker's driver wins over a third party's, and otherwise the first. Devices of one platform that share an
// address are parts of a card, and all stay.
func withoutDuplicates(all []Device) (devices []Device, problems []error) {
	winners := map[string]Device{} // by PCI address
	for _, d := range all {
		if winner, ok := winners[d.PCIAddress]; !ok || winner.fromThirdParty() && !d.fromThirdParty() {
			winners[d.PCIAddress] = d
		}
	}
	for _, d := range all {
		if winner := winners[d.PCIAddress]; d.PCIAddress == "" || d.platform == winner.platform {
			devices = append(devices, d)
		} else {
			problems = append(problems, fmt.Errorf("%s (%s) is the card at %s, which is used through %s",
				d.Name, d.Platform, d.PCIAddress, winner.Platform))
		}
	}
	return devices, problems
}

func (d *Device) fromThirdParty() bool { return slices.Contains(thirdPartyPlatforms, d.Platform) }
