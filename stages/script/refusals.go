package script

// refusal is a Problem without its place.
type refusal struct{ summary, detail string }

func (r refusal) at(hole, line int) *Problem {
	return &Problem{Hole: hole, Line: line, Summary: r.summary, Detail: r.detail}
}

var (
	emptyCommand = refusal{"The command is empty", "Name a program to run."}
	tooLong      = refusal{"The script is longer than the limit of 1 MiB", "Put it in a file and run that file."}
	nulByte      = refusal{"A command cannot hold a NUL byte", "Hand such data over in a file."}
	reservedName = refusal{
		"Names that start with " + variablePrefix + " are reserved for the script's values",
		"Choose another name.",
	}
	otherInterpreter = refusal{
		"The script's #! line would be ignored, since a script always runs under bash",
		"Put the program in a file and run that file.",
	}
	unsupportedPlace = refusal{
		"A value cannot stand here, where the shell expects a name or its own syntax",
		"Write this part out, and use values as arguments or on the right of an assignment.",
	}
	listInWord = refusal{
		"A list stands where only one word fits",
		`Give the list a word of its own among a command's arguments, or make one string of it with join(" ", LIST). ` +
			`To add text to each element, write [for x in LIST : "--flag=${x}"].`,
	}
	quotedHereDocument = refusal{
		"A value stands in a quoted here-document, where the shell fills nothing in",
		`Take the quotes off the delimiter (<<EOF), and put a backslash before each $ and backtick that is meant literally.`,
	}
	hereDocumentDelimiter = refusal{
		"A value is part of a here-document's delimiter",
		"Use a fixed delimiter such as EOF. No value can end the document early.",
	}
	escapeBeforeValue = refusal{
		"A value follows a backslash or $ whose meaning here is unclear",
		"Write $(...) in place of backticks, or put that character in single quotes.",
	}
	braceRange = refusal{
		"A value stands in a {FROM..TO} range, which the shell expands before it knows any value",
		"Write $(seq FROM TO).",
	}
	insideExpansion = refusal{
		"A value would not stay whole in this part of a parameter expansion",
		`Assign it first, as in x=${...}, and use "$x" here.`,
	}
	exportedFunction = refusal{
		"A value stands in a function that is handed to another shell, which does not have the value",
		`Pass the value to the function as an argument, and use "$1" inside.`,
	}
	valueAsCode = refusal{
		"A value would be read as shell code",
		`Run the command directly with the value as an argument. For another shell, pass it after the code: ` +
			`sh -c 'tool "$1"' sh ${...}. For trap, assign it first: x=${...}; trap 'rm "$x"' EXIT.`,
	}
	valueAsInput = refusal{
		"A value would be fed to a shell as its script",
		`Keep the script fixed and pass the value as an argument: bash -s -- ${...} <<'EOF', with "$1" inside.`,
	}
	valueAsName = refusal{
		"A value would be read as the name of a shell variable, and a name can hold code",
		"Write the name out. To set a variable for one program, write env ${name}=${value} PROGRAM.",
	}
	valueAsArray = refusal{
		"A value would be read as the source text of an array",
		"Put it in parentheses: NAME=(${...}).",
	}
	notInteger = refusal{
		"A value that is not a whole number stands where the shell does arithmetic, which can run code",
		"Give a whole number, with tonumber() or floor() if need be, or do the sum inside ${...}.",
	}
	notDescriptor = refusal{
		"A value that is not a whole number follows >& or <&",
		"To send both streams to a file, write > ${...} 2>&1.",
	}
	notProgram = refusal{
		"A value in the place of a command names one of the shell's builtins or the script's functions",
		"Write that command out in the script. A value can only name a program.",
	}
	notOperand = refusal{
		"A value would be read as an option that names a shell variable",
		"Put -- before it. With printf, write printf '%s' ${...}.",
	}
	notInert = refusal{
		"A value with spaces or shell characters would be read as code by the shell that this program starts",
		`Quote it for that shell: ssh HOST tool "$(printf %q ${...})".`,
	}
)
