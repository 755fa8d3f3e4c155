package hclspec

import (
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/suggest"
	"baton/pipeline/hclspec/values"
	"baton/stages"
)

// work is a command with its settings, as a stage, a check, a fix or a notification declares it.
type work struct {
	in                 *body
	run                *command
	uses, env, timeout *attribute
	secrets            []string
	cached             bool // unless cache says otherwise
}

// decodeWork reads those of the settings that the kind of block has.
func (l *loader) decodeWork(b *body) *work {
	w := &work{in: b, run: l.decodeCommand(b), secrets: l.settings(b).texts("secrets")}
	w.uses, w.env, w.timeout = l.attribute(b, "uses"), l.attribute(b, "env"), l.attribute(b, "timeout")
	l.def.Secrets = append(l.def.Secrets, w.secrets...)
	return w
}

// probeWork checks the settings' expressions, and gives the globs of uses that are known.
func (l *loader) probeWork(ev *evaluation, w *work) []string {
	l.probeCommand(ev, w.run)
	env := ev.value(w.env)
	l.hide("", env)
	for _, name := range w.secrets {
		if w.run != nil && (hasField(ev.settings(l.header).value("env"), name) || hasField(env, name)) {
			l.errorf(w.run.at, "Both a secret and in env", "This command gets %s from secrets and from env. Keep one.", name)
		}
	}
	ev.value(w.timeout)
	return textsOf(ev.value(w.uses))
}

func hasField(v cty.Value, name string) bool {
	return v.Type().IsObjectType() && v.Type().HasAttribute(name)
}

func (s settings) cache(otherwise bool) pipeline.Cache {
	switch v := s.value("cache"); {
	case !isSet(v):
		return pipeline.Cache{Enabled: otherwise}
	case v.Type() == cty.Bool:
		return pipeline.Cache{Enabled: v.True()}
	default:
		return pipeline.Cache{Enabled: true, MaxAge: time.Duration(values.Int(v))}
	}
}

func (s settings) claim() pipeline.Claim {
	pool, ok := s.text("pool")
	if pools := s.ev.pools; ok && !s.ev.poolsOpen && !hasKey(pools, pool) {
		s.errorf("pool", "Unknown pool", "The pipeline block has no pool %q. Declare it there, as in pools = { %s = 1 }.%s", pool, pool, suggest.Hint(pool, "", slices.Collect(maps.Keys(pools))))
	}
	return pipeline.Claim{Pool: pool, CPUs: s.count("cpus", 1)}
}

// task resolves a command and its settings. A fix's work, if there is one, replaces the command and adds to the rest.
func (ev *evaluation) task(w, fix *work) pipeline.Task {
	shared, own := ev.settings(ev.header), ev.settings(w.in)
	task := pipeline.Task{
		Env:     withEnv(withEnv(nil, shared.value("env")), ev.value(w.env)),
		PassEnv: distinct(slices.Concat(shared.texts("pass_env"), own.texts("pass_env"))),
		Secrets: slices.Clone(w.secrets),
		Uses:    slices.Concat(ev.fromModule(ev.header.settings["uses"], shared.texts("uses")), ev.fromModule(w.uses, textsOf(ev.value(w.uses)))),
		Cache:   own.cache(w.cached),
	}
	if ev.module != nil {
		task.Project = &stages.Project{Dir: ev.dir, Tools: ev.tools}
	}
	if timeout := ev.value(w.timeout); isSet(timeout) {
		task.Timeout = time.Duration(values.Int(timeout))
	}
	run := w.run
	if fix != nil {
		run = fix.run
		task.Secrets = append(task.Secrets, fix.secrets...)
		task.Uses = append(task.Uses, ev.fromModule(fix.uses, textsOf(ev.value(fix.uses)))...)
	}
	task.Command, task.Secrets, task.Uses = ev.command(run), distinct(task.Secrets), distinct(task.Uses)
	return task
}

// withEnv lays the entries of env over base. A null entry unsets its name.
func withEnv(base map[string]string, env cty.Value) map[string]string {
	merged := maps.Clone(base)
	if env.IsNull() || !env.IsKnown() {
		return merged
	}
	if merged == nil {
		merged = map[string]string{}
	}
	for name, value := range env.AsValueMap() {
		if delete(merged, name); isSet(value) {
			merged[name] = value.AsString()
		}
	}
	return merged
}
