package salefile

import (
	"runtime/debug"
	"sync"
)

// largeFileBytes is the size above which a file needs [withEagerGC]. For a workbook, the unpacked size counts.
const largeFileBytes = 1 << 20

// gcSetting protects the garbage collector's setting, which belongs to the whole process.
var gcSetting sync.Mutex

// withEagerGC calls parse while the garbage collector runs more often than usual. The largest tables need about 120 MB,
// and the collector normally lets the heap grow to twice the size of the data that is in use. If the file's size is
// small, withEagerGC only calls parse, because the additional collections slow down the whole process.
//
// The caller must already have the whole file in memory. Otherwise a slow upload would keep the setting for a long
// time, and the additional collections would slow down the rest of the process.
func withEagerGC(size int, parse func() error) error {
	if size <= largeFileBytes {
		return parse()
	}
	const growthPercent = 25
	gcSetting.Lock()
	defer gcSetting.Unlock()
	usual := debug.SetGCPercent(growthPercent)
	defer debug.SetGCPercent(usual)
	defer debug.FreeOSMemory()
	return parse()
}
