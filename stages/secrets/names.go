package secrets

import (
	"slices"
	"strconv"
	"strings"
)

// LooksSecret reports whether a variable is named like a key, token or password. It judges whole
// parts of the name, so API_KEY and apiKey are, and KEYBOARD, max_tokens and sort_key are not.
func LooksSecret(name string) bool {
	if !mayLookSecret(name) {
		return false
	}
	parts := nameParts(name)
	for i, part := range parts {
		var before string
		if i > 0 {
			before = parts[i-1]
		}
		after := parts[i+1:]
		if isSecretPart(before, part, after) && (len(after) == 0 || !describes(after[len(after)-1])) {
			return true
		}
	}
	return false
}

// mayLookSecret cheaply rules out most names. It looks for three letters of each word in isSecretPart.
func mayLookSecret[T string | []byte](name T) bool {
	var last uint32
	for i := range len(name) {
		switch last = (last<<8 | uint32(name[i]|0x20)) & 0xffffff; last {
		case 'k'<<16 | 'e'<<8 | 'y', 't'<<16 | 'o'<<8 | 'k', 'p'<<16 | 'a'<<8 | 's', 'p'<<16 | 'w'<<8 | 'd',
			'c'<<16 | 'r'<<8 | 'e', 'a'<<16 | 'u'<<8 | 't':
			return true
		case 'p'<<16 | 'a'<<8 | 't':
			if i+1 == len(name) || !isLetter(name[i+1]) { // not "path"
				return true
			}
		}
	}
	return false
}

func isSecretPart(before, part string, after []string) bool {
	last := !slices.ContainsFunc(after, func(p string) bool { return !isVariant(p) })
	switch part {
	case "key":
		return isOneOf(before, "api access secret private") || last && !isOneOf(before, ordinaryKeys)
	case "token":
		return !isOneOf(before, ordinaryTokens) && (last || before != "")
	case "pass":
		return last && !isOneOf(before, "first second single one two multi last final low high band render must should")
	case "pwd", "pat":
		return last && before != "" && before != "old"
	case "auth", "authorization", "credential", "credentials":
		return last
	}
	for _, ending := range []string{"password", "passwd", "passphrase", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey", "sshpass"} {
		if strings.HasSuffix(part, ending) {
			return true
		}
	}
	return false
}

// The words that make the key or token after them an ordinary one.
const (
	ordinaryKeys = "sort primary foreign unique composite partition row column group join merge lookup index hash range " +
		"cache object item each map dict field config dedup idempotency routing public pub hot short chroma color colour " +
		"luma music musical song issue project gpg by"
	ordinaryTokens = "max min num per first last next page continuation start stop end bos eos pad sep cls unk mask special unexpected"
)

// describes reports whether a name that ends in part is about a secret, as in TOKEN_FILE.
func describes(part string) bool {
	return isOneOf(part, "file path dir folder url uri endpoint id ids name names type kind count limit length len size "+
		"budget usage cost rate ttl timeout expiry expires at header prefix env var enabled required policy mode format stdin command")
}

// isVariant reports whether part only tells one secret from its like, as in STRIPE_KEY_2.
func isVariant(part string) bool {
	return isDigit(part[0]) || isOneOf(part, "prod production staging dev test live old new backup base hex b v")
}

func isOneOf(word, list string) bool {
	for candidate := range strings.SplitSeq(list, " ") {
		if candidate == word {
			return true
		}
	}
	return false
}

// nameParts splits snake_case, kebab-case and camelCase into lower-case words and numbers.
func nameParts(name string) []string {
	var parts []string
	start := 0
	for i := 0; i <= len(name); i++ {
		separator := i == len(name) || !isLetter(name[i]) && !isDigit(name[i])
		if !separator && (i == start || !startsPart(name, i)) {
			continue
		}
		if i > start {
			parts = append(parts, strings.ToLower(name[start:i]))
		}
		if start = i; separator {
			start++
		}
	}
	return parts
}

func startsPart(name string, i int) bool {
	previous, c := name[i-1], name[i]
	return isDigit(previous) != isDigit(c) || isUpper(c) && (isLower(previous) || i+1 < len(name) && isLower(name[i+1]))
}

// isTrivial reports whether a value is too short or too ordinary to be masked on the strength of a name.
func isTrivial(value string, shortest int) bool {
	if len(value) < shortest {
		return true
	}
	if _, err := strconv.ParseFloat(value, 64); err == nil && len(value) < 8 {
		return true
	}
	return isOneOf(strings.ToLower(value),
		"true false none null unset empty undefined enabled disabled required optional default missing invalid expired passed failed string")
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
