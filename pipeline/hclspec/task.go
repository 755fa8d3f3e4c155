package hclspec

import (
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"baton/pipeline"
	"baton/pipeline/hclspec/values"
)

// work is a command with its settings, as a stage, a check or a fix declares it.
type work struct {
	run                *command
	uses, env, timeout *attribute
	passEnv, secrets   []string
	cache              pipeline.Cache
}

// decodeWork reads those of the settings that the kind of block has.
func (l *loader) decodeWork(b *body) *work {
	w := &work{run: l.decodeCommand(b), uses: l.attribute(b, "uses"), secrets: l.texts(b, "secrets")}
	l.def.Secrets = append(l.def.Secrets, w.secrets...)
	w.env, w.timeout, w.passEnv = l.attribute(b, "env"), l.attribute(b, "timeout"), l.texts(b, "pass_env")
	return w
}

// probeWork checks the settings' expressions, and gives the globs of uses that are known.
func (l *loader) probeWork(ev *evaluation, w *work) []string {
	l.probeCommand(ev, w.run)
	env := ev.value(w.env)
	l.hide("", env)
	for _, name := range w.secrets {
		if w.run != nil && (hasKey(l.shared.Env, name) || env.Type().IsObjectType() && env.Type().HasAttribute(name)) {
			l.errorf(w.run.at, "Both a secret and in env", "This command gets %s from secrets and from env. Keep one.", name)
		}
	}
	ev.value(w.timeout)
	return textsOf(ev.value(w.uses))
}

func (l *loader) cache(b *body, otherwise bool) pipeline.Cache {
	switch v, ok := l.setting(b, "cache"); {
	case !ok:
		return pipeline.Cache{Enabled: otherwise}
	case v.Type() == cty.Bool:
		return pipeline.Cache{Enabled: v.True()}
	default:
		return pipeline.Cache{Enabled: true, MaxAge: time.Duration(values.Int(v))}
	}
}

func (l *loader) claim(b *body) pipeline.Claim {
	pool, ok := l.text(b, "pool")
	if ok && l.def.Pools != nil && !hasKey(l.def.Pools, pool) {
		l.errorf(b.rangeOf("pool"), "Unknown pool", "The pipeline block has no pool %q. Declare it there, as in pools = { %s = 1 }.%s", pool, pool, hint(l, pool, "", l.def.Pools))
	}
	return pipeline.Claim{Pool: pool, CPUs: 1}
}

// task resolves a command and its settings. A fix's work, if there is one, replaces the command and adds to the rest.
func (ev *evaluation) task(w, fix *work) pipeline.Task {
	task := pipeline.Task{
		Env:     withEnv(ev.shared.Env, ev.value(w.env)),
		PassEnv: distinct(slices.Concat(ev.shared.PassEnv, w.passEnv)),
		Secrets: slices.Clone(w.secrets),
		Uses:    slices.Concat(ev.shared.Uses, textsOf(ev.value(w.uses))),
		Cache:   w.cache,
	}
	if timeout := ev.value(w.timeout); isSet(timeout) {
		task.Timeout = time.Duration(values.Int(timeout))
	}
	run := w.run
	if fix != nil {
		run = fix.run
		task.Secrets = append(task.Secrets, fix.secrets...)
		task.Uses = append(task.Uses, textsOf(ev.value(fix.uses))...)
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
