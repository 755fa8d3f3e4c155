# Turns $BATON_SUMMARY into plain text. $left holds two lists: recordings that are too new, and other files.

# A name or a log can then neither start a line of its own nor steer a terminal.
def plain: gsub("[\\p{Cc}\\p{Zl}\\p{Zp}\u202a-\u202e\u2066-\u2069]"; "\ufffd");

def section($title; items):
  [items] | if length == 0 then empty else "", "\($title) (\(length))", (.[] | "  " + .[0], "      " + .[1:][]) end;

def is_upload: .address | startswith("stage.upload[");
def step_name: if is_upload then "upload" else .address | split(".") | last end;

def checks($status):
  .checks[]? | select(.status == $status)
  | "\(.name): \([.message, .findings[:3][]?.message | values] | join("; "))";

def why:
  if is_upload and (.reason | contains("irreversible")) then
    "The upload was cut off, and may or may not have arrived. To finish it:",
    "baton run --force \(.address | @sh)"
  else
    (.tail // "" | split("\n") | map(select(. != "")) | last | values),
    .findings[:3][]?.message, checks("fail"), checks("broken"),
    "(\(step_name): \(.reason))"
  end;

# Steps that were only held back by another say nothing new, unless there is nothing else.
def causes:
  map(select(.status != "passed" and .status != "skipped"))
  | (map(select(.status != "blocked")) | select(length > 0)) // .[:1];

[.steps | group_by(.key)[] | { name: .[0].key, causes: causes, warnings: [.[] | checks("warn")] }]
| map(select(.causes == [])) as $good
| map(select(.causes != [])) as $bad
| (
    if . == [] and $left[0] == [] then "\($date): the inbox has no recordings."
    else "\($date): \($good | length) published, \($bad | length) failed, \($left[0] | length) left for the next run."
    end,
    section("Failed"; $bad[] | [.name, (.causes[] | why)]),
    section("Left for the next run, as they may still be arriving"; $left[0][] | [.]),
    section("Passed over, as their extensions are not in the variable extensions"; $left[1][] | [.]),
    section("Published and uploaded"; $good[] | [.name, "warning, " + .warnings[]])
  )
| plain
