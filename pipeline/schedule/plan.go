// Package schedule runs a pipeline again and again: at the times of a cron text, at an interval, or at its own pace.
//
// What to do next is a pure function of the schedule, the loop's progress and the time, in plan.go.
// Loop asks it afresh after every short sleep, so no timer has to survive a suspended machine or a clock that is set.
package schedule
