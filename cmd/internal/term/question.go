package term

import (
	"bytes"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"baton/contracts/store"
	"baton/contracts/textfile"
	"baton/gates"
	"baton/pipeline/ledger"
)

const (
	longestText  = 16 << 20
	inPlaceBytes = 4 << 10
	inPlaceLines = 40
)

// QuestionID is the short name of a question.
func QuestionID(q *ledger.Question) string { return q.Key().String()[:8] }

// Asking prints who asks what.
func (p *Printer) Asking(q *ledger.Question) {
	first, rest, _ := strings.Cut(q.Text, "\n")
	p.Printf("%s %s\n", Yellow.Of(q.Gate+" asks:"), Bold.Of(first))
	p.Block("  ", Bold.Of(rest))
}

// Exhibits prints what a question is about.
func (p *Printer) Exhibits(place Place, results *store.Store, q *ledger.Question) {
	pathOf := func(output gates.Judged) string { return results.Path(output.File(), output.Digest) }
	for _, exhibit := range q.Show {
		path := pathOf(exhibit.Judged)
		p.Printf("\n  %s  %s (%s)\n", Bold.Of(exhibit.Ref()), place.Path(path), Size(exhibit.Size))
		text, isText := ReadText(path)
		if !isText {
			continue
		}
		if exhibit.Draft != nil {
			draftPath := pathOf(*exhibit.Draft)
			switch draft, ok := ReadText(draftPath); {
			case ok && draft == text:
				p.Printf("  %s\n", Dim.Of("It is the same as "+exhibit.Draft.Ref()+"."))
			case ok:
				p.Printf("  %s\n", Dim.Of("Changes from "+exhibit.Draft.Ref()+":"))
				if !p.Diff("    ", draft, text) {
					p.Printf("  There are more. For all: %s\n", Cyan.Of("diff "+Quote(place.Path(draftPath))+" "+Quote(place.Path(path))))
				}
				continue
			}
		}
		if len(text) <= inPlaceBytes && strings.Count(text, "\n") <= inPlaceLines {
			p.Block("    | ", Plain.Of(text))
		}
	}
}

// Answering prints the commands that answer a question, and then the one that goes on with the run, if that is known.
func (p *Printer) Answering(place Place, q *ledger.Question, rerun string) {
	var table Table
	id := QuestionID(q)
	table.Add(Plain.Of("yes"), Cyan.Of(place.Command("approve", id)))
	table.Add(Plain.Of("yes, with your changes"), Cyan.Of(place.Command("approve", id, "--edit")))
	table.Add(Plain.Of("no"), Cyan.Of(place.Command("reject", id, "-m", "what is wrong")))
	if rerun != "" {
		table.Add(Plain.Of("and then go on"), Cyan.Of(rerun))
	}
	p.heading("To answer", 1)
	p.Table("    ", &table)
	p.Printf("\n")
}

// ReadText gives a file's text, or false for a folder, for what is not text, and for more than anyone would read.
func ReadText(path string) (string, bool) {
	file, err := os.Open(path)
	if err != nil {
		return "", false
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(textfile.Decode(file), longestText+1))
	if err != nil || len(data) > longestText || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", false
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text, true
}
