package encode

import (
	"github.com/blocksort/blocksort/internal/bz/encode/host"
	"github.com/blocksort/blocksort/internal/place"
)

// A Pipeline moves its work between the host and devices here, when its placement says so.

// reviewPlacement moves the work to devices if that is due. It can move only between two blocks, as the cutter keeps no input.
func (p *Pipeline) reviewPlacement() {
	if p.cutter != nil && p.cutter.Size() > 0 {
		return
	}
	if devices := p.placement.review(p.accepted, &p.output); len(devices) > 0 {
		p.dispatcher.useDevices(crewsOf(devices, &p.config), p.cutter.Overhang())
		p.cutter = nil
	}
}

// followVerdict lets the host help a GPU of similar speed, and leaves one that is too slow.
func (p *Pipeline) followVerdict() error {
	verdict := p.placement.verdict()
	if verdict == place.OnlyHost {
		p.placement.moved = false
		return p.returnToHost()
	}
	p.dispatcher.useHostBeside(verdict == place.Both && !p.config.Serial)
	return nil
}

// fallBack gives up the devices, after the first task has failed on one.
func (p *Pipeline) fallBack(fault error) error {
	p.placement.giveUp(fault, &p.output.progress)
	return p.returnToHost()
}

// returnToHost drops the devices' tasks. The host cuts all the input that was kept.
func (p *Pipeline) returnToHost() error {
	kept, overhang := p.dispatcher.rewind()
	p.cutter = host.NewCutter(p.config.Level, overhang)
	for _, data := range kept {
		for len(data) > 0 {
			used, err := p.cut(data)
			if err != nil {
				return err
			}
			data = data[used:]
		}
	}
	return nil
}
