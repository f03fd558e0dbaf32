package input

import (
	"math"
	"math/rand/v2"
	"time"
)

// The sets in this file are drawn from models, and need no file.

// burstLen is how many events of the set "times" follow each other closely.
const burstLen = 32

// fillTimes makes Unix times in nanoseconds, which are whole microseconds. They cover 30 days and have a peak each
// afternoon. The gaps within a burst are lognormal.
func fillTimes(chunk []uint64, _ int, random *rand.Rand) {
	const (
		firstDay         = 1_700_000_000 * time.Second
		days             = 30
		peak, peakSpread = 14 * time.Hour, 4 * time.Hour
		medianGap        = 135 * time.Millisecond
	)
	var now time.Duration
	for i := range chunk {
		if i%burstLen == 0 {
			day := firstDay + time.Duration(random.IntN(days))*24*time.Hour
			now = day + peak + time.Duration(random.NormFloat64()*float64(peakSpread))
		}
		now += time.Duration(float64(medianGap) * math.Exp(2*random.NormFloat64()))
		chunk[i] = uint64(now.Truncate(time.Microsecond))
	}
}

// price draws a lognormal price with a median of 20, in whole cents.
func price(random *rand.Rand) uint64 {
	return math.Float64bits(math.Round(100*math.Exp(3+1.5*random.NormFloat64())) / 100)
}

func normal(random *rand.Rand) uint64 { return math.Float64bits(random.NormFloat64()) }

// zipf draws a number from 1 up to 2^bits. The frequency of k is about proportional to 1/k.
func zipf(random *rand.Rand, bits float64) uint64 {
	return uint64(math.Exp(random.Float64() * bits * math.Ln2))
}

func hashedID(random *rand.Rand) uint64 { return scramble(zipf(random, 26)) }

// mortonBits is how many bits of each of a point's three coordinates its Morton code has.
const mortonBits = 21

// A cluster is a ball of points in the unit cube, whose density falls as in Plummer's model of star clusters.
type cluster struct {
	centre [3]float64
	radius float64
}

// prepareMorton makes the Morton codes of points in 65,536 clusters, whose sizes follow Zipf's law.
func prepareMorton([]byte, int) (filler, error) {
	const clusterBits, medianRadius = 16, 0.002
	clusters, random := make([]cluster, 1<<clusterBits+1), seeded(math.MaxUint64)
	for i := range clusters {
		centre := [3]float64{random.Float64(), random.Float64(), random.Float64()}
		clusters[i] = cluster{centre, medianRadius * math.Exp(random.NormFloat64())}
	}
	return drawEach(func(random *rand.Rand) uint64 { return clusters[zipf(random, clusterBits)].point(random) }), nil
}

// point draws a point and returns its Morton code. The cube wraps round at its faces.
func (c *cluster) point(random *rand.Rand) (code uint64) {
	// The cube of the greatest of three uniform numbers is uniform. It is the share of the points that are nearer.
	root := max(random.Float64(), random.Float64(), random.Float64())
	distance := c.radius * root / math.Sqrt(1-root*root)
	x, y, z := random.NormFloat64(), random.NormFloat64(), random.NormFloat64()
	scale := distance / math.Sqrt(x*x+y*y+z*z)
	for axis, direction := range [3]float64{x, y, z} {
		coordinate := c.centre[axis] + scale*direction
		code |= everyThirdBit(uint64((coordinate-math.Floor(coordinate))*(1<<mortonBits))) << axis
	}
	return code
}

// everyThirdBit moves bit i of x to bit 3i, for i below mortonBits.
func everyThirdBit(x uint64) uint64 {
	x &= 1<<mortonBits - 1
	x = (x | x<<32) & 0x001f00000000ffff
	x = (x | x<<16) & 0x001f0000ff0000ff
	x = (x | x<<8) & 0x100f00f00f00f00f
	x = (x | x<<4) & 0x10c30c30c30c30c3
	return (x | x<<2) & 0x1249249249249249
}

// vertexBits is the width of a vertex's number in the set "edges".
const vertexBits = 24

// quadrants turns a random byte into one bit of an edge's source, at bit 32, and one of its target, at bit 0. The four
// results have Graph500's probabilities: 57%, 19%, 19% and 5%.
var quadrants = func() (table [256]uint64) {
	for i := range table {
		switch percent := (100*i + 50) / len(table); {
		case percent >= 95:
			table[i] = 1<<32 | 1
		case percent >= 76:
			table[i] = 1 << 32
		case percent >= 57:
			table[i] = 1
		}
	}
	return table
}()

// edge draws an edge of an R-MAT graph, with its source in the high half and its target in the low half.
func edge(random *rand.Rand) uint64 {
	var ends uint64
	for range vertexBits / 8 {
		bytes := random.Uint64()
		for range 8 {
			ends = ends<<1 | quadrants[uint8(bytes)]
			bytes >>= 8
		}
	}
	return renumber(ends>>32)<<32 | renumber(ends)
}

// renumber permutes the vertices, so that those with many edges are not neighbours. It ignores the bits above vertexBits.
func renumber(vertex uint64) uint64 {
	const mask = 1<<vertexBits - 1
	for range 2 {
		vertex = vertex * 0x9e3779b1 & mask
		vertex ^= vertex >> (vertexBits / 2)
	}
	return vertex
}
