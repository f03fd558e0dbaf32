package gpu

import "sync"

// A PerLimit keeps one T for each device and memory limit. All callers with that limit then share one account, so the limit
// holds for their sum.
type PerLimit[T any] struct {
	values sync.Map // from deviceLimit to T
}

type deviceLimit struct {
	device *Device
	limit  int64
}

// Get returns the T for a device and a limit. If there is none yet, it calls create with a new account.
func (p *PerLimit[T]) Get(d *Device, limit int64, create func(*Account) T) T {
	key := deviceLimit{d, limit}
	found, ok := p.values.Load(key)
	if !ok {
		found, _ = p.values.LoadOrStore(key, create(d.Account(limit)))
	}
	return found.(T)
}
