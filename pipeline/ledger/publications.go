package ledger

import (
	"time"

	"baton/contracts"
)

// Publication is a result copied to a path in the project.
type Publication struct {
	Run         int64            `json:"run"`
	Path        string           `json:"path"` // relative to the pipeline's folder, unless it lies outside
	Digest      contracts.Digest `json:"digest"`
	Stage       string           `json:"stage"`
	Output      string           `json:"output"`
	Attempt     int64            `json:"attempt"`
	Gates       []string         `json:"gates,omitempty"` // those that had to pass last
	PublishedAt time.Time        `json:"published_at"`
}

const publicationColumns = "run_id, path, digest, stage, output, attempt_id, gates, published_at"

func (p *Publication) fields() []any {
	return []any{&p.Run, &p.Path, textColumn{&p.Digest}, &p.Stage, &p.Output, &p.Attempt, jsonColumn{&p.Gates}, timeColumn{&p.PublishedAt}}
}

// AddPublication records a publication. It comes before the copy, so that after a crash the file is known as baton's.
func (l *Ledger) AddPublication(p *Publication) error {
	p.PublishedAt = time.Now()
	return l.write(func(c *conn) error {
		_, err := c.insert("INSERT INTO publications ("+publicationColumns+")", p.fields()...)
		return err
	})
}

// Publication finds the latest publication of this content at this path.
func (l *Ledger) Publication(path string, digest contracts.Digest) (*Publication, error) {
	if err := l.store.Pin(PublicationMark(path, digest.String())); err != nil {
		return nil, err
	}
	return get(l, (*Publication).fields, "SELECT "+publicationColumns+" FROM publications WHERE path = ? AND digest = ? ORDER BY id DESC LIMIT 1",
		path, digest.String())
}

// LastPublication finds the latest publication at a path, whatever is there now.
func (l *Ledger) LastPublication(path string) (*Publication, error) {
	return get(l, (*Publication).fields, "SELECT "+publicationColumns+" FROM publications WHERE path = ? ORDER BY id DESC LIMIT 1", path)
}

// PublicationsIn lists what a run published.
func (l *Ledger) PublicationsIn(run int64) ([]Publication, error) {
	return list(l, (*Publication).fields, "SELECT "+publicationColumns+" FROM publications WHERE run_id = ? ORDER BY id", run)
}
