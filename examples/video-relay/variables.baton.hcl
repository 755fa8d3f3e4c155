variable "video" {
  description = "The recording. With none, the relay makes a sample."
  type        = string
  default     = null
}

variable "out" {
  description = "The folder for the finished video and its subtitles."
  type        = string
  default     = "out"
}

variable "name" {
  description = "The name of both, less the extension. Default: the recording's."
  type        = string
  default     = null
}

# Words

variable "model" {
  description = "A whisper.cpp model file. With none, pocketsphinx listens."
  type        = string
  default     = null
}

variable "language" {
  description = "The spoken language, as whisper.cpp names it: en, zh, de."
  type        = string
  default     = "en"
}

variable "glossary" {
  description = "A file of `heard = meant` lines."
  type        = string
  default     = "glossary.txt"
}

variable "approve" {
  description = "Whether a person must approve the proofreading."
  type        = bool
  default     = false
}

variable "hook_phrases" {
  description = "The sentence that has one of these opens the video. Earlier phrases win."
  type        = list(string)
  default     = ["here is the best part", "here's the best part", "the most important thing"]
}

variable "drop_phrases" {
  description = "A sentence that has one of these is left out."
  type        = list(string)
  default     = ["scratch that", "let me start again"]
}

# The cut

variable "pad" {
  description = "Seconds of pause kept on each side of speech."
  type        = number
  default     = 0.12
  validation {
    condition     = var.pad >= 0.02
    error_message = "pad must be at least 0.02, or the cuts fall inside words."
  }
}

variable "tempo" {
  description = "The speed of the cut. 1 is as recorded."
  type        = number
  default     = 1.15
  validation {
    condition     = var.tempo >= 0.5 && var.tempo <= 2
    error_message = "tempo must be from 0.5 to 2."
  }
}

variable "silence" {
  description = "What lies this many decibels under the speech is silence."
  type        = number
  default     = 22
}

variable "line_width" {
  description = "Columns in a subtitle line; a Chinese character takes two. Default: 42, or 26 unless the picture is wide."
  type        = number
  default     = null
}

# The review

variable "reading_speed" {
  description = "Limits in characters a second, spaces not counted. Default: by language."
  type        = object({ warn = number, fail = number })
  default     = null
}

variable "speech_kept" {
  description = "Limits on the share of the chosen passages' energy that the cut keeps."
  type        = object({ warn = number, fail = number })
  default     = { warn = 0.9, fail = 0.85 }
}

variable "order" {
  description = "The order in which the gates try their fixes: ranked or written."
  type        = string
  default     = "ranked"
}

# The look and sound

variable "zoom" {
  description = "How far the camera moves in. 1 keeps it still."
  type        = number
  default     = 1.12
  validation {
    condition     = var.zoom >= 1 && var.zoom <= 2
    error_message = "zoom must be from 1 to 2."
  }
}

variable "shot_seconds" {
  description = "The least time between camera moves."
  type        = number
  default     = 3
}

variable "broll" {
  description = "A folder of pictures and clips, with an index.txt of `phrase = file` lines."
  type        = string
  default     = "broll"
}

variable "broll_seconds" {
  description = "How long each piece of B-roll is shown."
  type        = number
  default     = 2
}

variable "title" {
  description = "Shown over the opening."
  type        = string
  default     = null
}

variable "font" {
  description = "The font family of the subtitles and the title."
  type        = string
  default     = "DejaVu Sans"
  validation {
    condition     = !can(regex("[,\n]", var.font))
    error_message = "font must be one family's name, with no comma."
  }
}

variable "accent" {
  description = "The colour of the title and the progress bar."
  type        = string
  default     = "#FFC83D"
  validation {
    condition     = can(regex("^#[0-9A-Fa-f]{6}$", var.accent))
    error_message = "accent must be written like #FFC83D."
  }
}

variable "lufs" {
  description = "The loudness of the finished video."
  type        = number
  default     = -16
}

variable "max_side" {
  description = "A picture whose longer side has more pixels is scaled down. None is scaled up."
  type        = number
  default     = 1920
}

variable "crf" {
  description = "x264 quality of the finished video. Lower is better and larger."
  type        = number
  default     = 21
}

variable "preset" {
  description = "x264 preset of the finished video."
  type        = string
  default     = "veryfast"
}

variable "timeout" {
  description = "The longest that one stage may take."
  type        = string
  default     = "1h"
}

variable "budget" {
  description = "The longest that a run may take."
  type        = string
  default     = "4h"
}
