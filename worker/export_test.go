package worker

// ErrMoreWork lets the tests recognise work that has used up its time slice.
var ErrMoreWork = errMoreWork
