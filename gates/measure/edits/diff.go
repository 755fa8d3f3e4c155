package edits

// correction is a stretch of words that differs between the draft and the corrected text. One side may be empty.
type correction struct{ before, after span }

// longestRun is how many equal words in a row are taken as proof that two texts are in step again.
const longestRun = 8

// diff lists the corrections in order, with at least one unchanged word between any two.
//
// At a difference it looks for the nearest run of equal words, and compares what it passed with
// shorter runs. That is linear however many corrections there are, where a minimal diff is quadratic in them.
func diff(before, after []key) []correction {
	var corrections []correction
	var compare func(b, a span, run int)
	compare = func(b, a span, run int) {
		for b.len() > 0 && a.len() > 0 && before[b.to-1] == after[a.to-1] {
			b.to, a.to = b.to-1, a.to-1
		}
		for {
			for b.len() > 0 && a.len() > 0 && before[b.from] == after[a.from] {
				b.from, a.from = b.from+1, a.from+1
			}
			if b.len() == 0 && a.len() == 0 {
				return
			}
			if run == 0 || b.len() == 0 || a.len() == 0 {
				corrections = append(corrections, correction{b, a})
				return
			}
			i, j := nearestRun(before[b.from:b.to], after[a.from:a.to], run)
			compare(span{b.from, b.from + i}, span{a.from, a.from + j}, run/2)
			b.from, a.from = b.from+i, a.from+j
		}
	}
	compare(span{0, len(before)}, span{0, len(after)}, longestRun)
	return corrections
}

// nearestRun finds where a and b next share length words, or returns their ends.
// Of equally near places it takes the one that skips most alike in both, which keeps repetitive text in step.
func nearestRun(a, b []key, length int) (inA, inB int) {
	type run [longestRun]key
	seenInA, seenInB := map[run]int{}, map[run]int{}
	for d := 0; d+length <= max(len(a), len(b)); d++ {
		var ofA, ofB run
		hasA, hasB := d+length <= len(a), d+length <= len(b)
		if hasA {
			copy(ofA[:length], a[d:])
			seenInA[ofA] = d
		}
		if hasB {
			copy(ofB[:length], b[d:])
			seenInB[ofB] = d
		}
		j, foundInB := seenInB[ofA]
		i, foundInA := seenInA[ofB]
		switch foundInB, foundInA = foundInB && hasA, foundInA && hasB; {
		case foundInB && (!foundInA || j >= i):
			return d, j
		case foundInA:
			return i, d
		}
	}
	return len(a), len(b)
}
