package schedule

const (
	// resultsPerThread keeps the host's threads busy while the consumer waits for a slow block.
	resultsPerThread = 2
	// resultsBeside keeps them busy while it waits for a batch of a device of similar speed.
	resultsBeside = 128
	// tinyBlock is the size of output below which decoding a block takes less time than waking a worker.
	tinyBlock = 256
)

type hostState struct {
	busy       int  // claims that have not been reported, whether or not their tasks are still wanted
	tinyBlocks bool // the last block was tiny, so the next ones probably are too
}

// A HostClaim is a task with one candidate, which starts at the bit Start and probably ends at the bit End.
type HostClaim struct {
	Claim
	Start, End int64
}

// WantsHostWorker reports whether a worker of the host should be called to claim a task. The consumer decodes an
// urgent range itself, as it has nothing else to do.
func (s *Schedule[Result]) WantsHostWorker() bool {
	_, _, index := s.tasks.unclaimed()
	return index > 0 && !s.host.tinyBlocks && s.hostHasRoom(false) && s.claimable()
}

func (s *Schedule[Result]) hostHasRoom(urgent bool) bool {
	threads, held := s.config.Threads, s.host.busy+int(s.tasks.onHost.done)
	most := resultsPerThread * threads
	if !s.OnHost() {
		if s.devices.division != HostBeside {
			return false
		}
		most = max(most, resultsBeside)
	}
	return s.host.busy < threads && (urgent || held <= most)
}

// ClaimForHost claims the input up to the end of the next candidate, if the host has room for one. HostDone must follow.
//
// The task ends at the magic number after the candidate. If that one is false, the candidate fails for lack of input,
// and if the candidate was a real block the consumer decodes it again. So no bit is decoded twice on a guess, however
// many false magic numbers there are.
func (s *Schedule[Result]) ClaimForHost() (claim HostClaim, ok bool) {
	for {
		from, to, index := s.tasks.unclaimed()
		if !s.hostHasRoom(index == 0) || !s.claimable() {
			return HostClaim{}, false
		}
		to = min(to, s.config.Input.CompleteBefore(s.position, from))
		start, end, found := s.config.Input.FirstCandidate(from, to)
		if !found { // so there is nothing to decode, and the zero Result says so
			s.tasks.claim(task[Result]{from: from, to: to, state: done, device: onHost})
			continue
		}
		claim = HostClaim{s.newClaim(from, min(to, end)), start, end}
		s.tasks.claim(task[Result]{from: from, to: claim.To, state: running, device: onHost, claim: claim.id})
		s.host.busy++
		return claim, true
	}
}

// HostDone is the event that the host has decoded a claim's candidate. `size` is the bytes of output, or 0 if the
// candidate was bad. It reports whether the result was accepted. If not, the result is still the caller's.
func (s *Schedule[Result]) HostDone(claim *HostClaim, result Result, size int) (accepted bool) {
	s.host.busy--
	s.host.tinyBlocks = size > 0 && size < tinyBlock
	i := s.tasks.find(&claim.Claim)
	if i < 0 {
		return false
	}
	t := &s.tasks.list[i]
	s.tasks.replace(i, i+1, task[Result]{from: t.from, to: t.to, state: done, device: onHost, size: 1, result: result})
	return true
}
