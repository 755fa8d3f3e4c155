// Package measure takes the figures that checks judge from media, subtitles, tables and texts.
package measure

// File is an argument of a measure.
type File struct {
	Path  string // absolute
	Label string // for messages: "stage.edit.subtitles", or a path as the user wrote it
}
