package ranking

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var (
	firstSeed = flag.Uint64("first-seed", 101, "first seed of TestRework; the constants were tuned on 1 to 3")
	seeds     = flag.Uint64("seeds", 3, "how many seeds TestRework runs")
)

const gateCount, fixCount, caseCount = 150, 6, 200

// madeUpGate draws all its luck beforehand, so that every way of ordering meets the very same cases.
type madeUpGate struct {
	chance, reshuffled, cost [fixCount]float64
	luck                     [caseCount][fixCount]float64
}

func makeUpGate(random *rand.Rand) *madeUpGate {
	g := new(madeUpGate)
	for fix := range fixCount {
		g.chance[fix] = beta(random, 0.6, 1.4)
		g.cost[fix] = math.Pow(10, random.Float64())
	}
	g.chance[random.IntN(fixCount)] = 0.7 + 0.25*random.Float64()
	for fix, other := range random.Perm(fixCount) {
		g.reshuffled[fix] = g.chance[other]
	}
	for i := range caseCount {
		for fix := range fixCount {
			g.luck[i][fix] = random.Float64()
		}
	}
	return g
}

// beta draws by Jöhnk's method.
func beta(random *rand.Rand, a, b float64) float64 {
	for {
		x, y := math.Pow(random.Float64(), 1/a), math.Pow(random.Float64(), 1/b)
		if x+y > 0 && x+y <= 1 {
			return x / (x + y)
		}
	}
}

func (g *madeUpGate) chances(i int, reshuffle bool) [fixCount]float64 {
	if reshuffle && i >= caseCount/2 {
		return g.reshuffled
	}
	return g.chance
}

// rework is the cost of all rounds when Rank chooses each one.
func (g *madeUpGate) rework(written, reshuffle bool) (total float64) {
	h := newHistory(fixCount)
	for i := range caseCount {
		chances := g.chances(i, reshuffle)
		h.play(written, func(fix int) Trial {
			total += g.cost[fix]
			return Trial{Hit: g.luck[i][fix] < chances[fix], Seconds: g.cost[fix]}
		})
	}
	return total
}

// leastRework is the cost of the best fixed order: falling true chance over cost. It learns of a reshuffle at once.
func (g *madeUpGate) leastRework(reshuffle bool) (total float64) {
	order := []int{0, 1, 2, 3, 4, 5}
	for i := range caseCount {
		chances := g.chances(i, reshuffle)
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(chances[b]/g.cost[b], chances[a]/g.cost[a]) })
		for _, fix := range order {
			total += g.cost[fix]
			if g.luck[i][fix] < chances[fix] {
				break
			}
		}
	}
	return total
}

func TestRework(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var written, ranked, best, rankedReshuffled, bestReshuffled float64
			for range gateCount {
				g := makeUpGate(random)
				written += g.rework(true, false)
				ranked += g.rework(false, false)
				best += g.leastRework(false)
				rankedReshuffled += g.rework(false, true)
				bestReshuffled += g.leastRework(true)
			}
			t.Logf("written/ranked %.3f  ranked/best %.3f  reshuffled %.3f  written/best %.3f",
				written/ranked, ranked/best, rankedReshuffled/bestReshuffled, written/best)
			if written < 2*ranked {
				t.Error("rework is more than half that of written order")
			}
			if ranked > 1.10*best {
				t.Error("rework is more than 1.10 times that of the best fixed order")
			}
			if rankedReshuffled > 1.15*bestReshuffled {
				t.Error("with a reshuffle, rework is more than 1.15 times that of the best fixed order")
			}
		})
	}
}
