// The race detector makes this test ten times slower, so the test runs only without the detector.
//go:build !race

package salefile_test

import (
	"cmp"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"doorbuster/internal/salefile"
)

var saveFiles = flag.String("save-files", "", "save the files of the memory test in this directory")

// A largeFile is a file that is within the size limit, but whose content could need a lot of memory.
type largeFile struct {
	name    string
	content func() string
	says    string // a part of an error message; empty if the file is valid
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func largeCSVFiles(t *testing.T) []largeFile {
	const header = "sku,price,stock\n"
	const shopify = "Handle,Title,Variant SKU,Variant Price,Variant Inventory Qty"
	repeat := strings.Repeat
	return []largeFile{
		{"commas.csv", func() string { return header + repeat(",", 31<<20) }, "a row is longer"},
		{"only-commas.csv", func() string { return repeat(",", 31<<20) }, "a row is longer"},
		{"rows-of-commas.csv", func() string { return header + repeat(repeat(",", 45_000)+"\n", 700) }, "no items"},
		{"tiny-rows.csv", func() string { return header + repeat("a\n", 15<<20) }, "at most 100000 rows"},
		{"huge-cell.csv", func() string { return header + `"` + repeat("a\n", 15<<20) }, "a row is longer"},
		{"tiny-cells.csv", func() string { return header + repeat(repeat("a,", 1999)+"\n", 8000) }, "5000000 cells"},
		{"wide.csv", func() string { return header + repeat("a,", 40_000) }, "at most 2000 columns"},
		{"errors.csv", func() string { return header + repeat("a,b\n", 100_000) }, "more than 10000 errors"},
		{"utf-16.csv", func() string {
			text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(repeat("語,", 7<<20))
			check(t, err)
			return text
		}, "a row is longer"},
		{"pools.csv", func() string {
			return "sku,price,stock,pools\n" + numbered("%d,1,1,"+repeat("a;", 990)+"\n", 5000)
		}, "too many pools"},
		{"cells-then-commas.csv", func() string {
			return header + repeat(repeat("abcde,", 49)+"\n", 99_000) + repeat(",", 1<<20-2)
		}, "a row is longer"},
		{"long-title.csv", func() string {
			return shopify + "\nh," + repeat("a ", 400_000) + ",a,1,1\n" + numbered("h,,%d,1,1\n", 5000)
		}, "too long"},
		{"long-handles.csv", func() string {
			return shopify + repeat(",c", 35) + "\n" + numbered("%0250d,t,,,"+repeat(",x", 35)+"\n", 99_000)
		}, "sku is missing"},
		{"full-export.csv", func() string {
			other := repeat(",abcdef", 44) + "\n"
			return shopify + numbered(",c%d", 44) + "\n" + numbered("h%[1]d,Tea,%[1]d,1,1"+other, 5000) +
				repeat("h1,,,,"+other, 95_000)
		}, ""},
	}
}

func largeWorkbooks(t *testing.T) []largeFile {
	repeat := strings.Repeat
	rows := func(xml string, count int) func() string {
		return func() string { return withRows(t, repeat(xml, count)) }
	}
	texts := func(xml string) string {
		return "<sst" + namespace + "><si><t>sku</t></si><si><t>price</t></si><si><t>stock</t></si>" + xml + "</sst>"
	}
	styles := func(count int) string {
		return "<styleSheet" + namespace + "><cellXfs>" + repeat("<xf/>", count) + "</cellXfs></styleSheet>"
	}
	return []largeFile{
		{"unpacked.xlsx", rows(" ", 17<<20), "16 MiB when they are unpacked"},
		{"sparse.xlsx", rows(`<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`, 1), "at most 2000 columns"},
		{"sparse-rows.xlsx", rows(`<row><c r="BXX2"><v>1</v></c></row>`, 100_000), "5000000 cells"},
		{"long-row.xlsx", func() string { return withRows(t, `<row>`+repeat("<c/>", 3<<20)+`</row>`) }, "damaged"},
		{"attributes.xlsx", func() string { return withRows(t, `<row`+repeat(` a=""`, 3<<20)+`/>`) }, "too much text"},
		{"nested.xlsx", rows("<a>", 5<<20), "damaged"},
		{"parts.xlsx", func() string { return "PK\x03\x04" + repeat("PK\x01\x02", 700_000) }, "more than 20000 files"},
		{"styles.xlsx", func() string {
			return withParts(t, map[string]string{"xl/styles.xml": styles(3 << 20)})
		}, "too many styles"},
		{"strings.xlsx", func() string {
			return withParts(t, map[string]string{stringsFile: texts(repeat("<si/>", 3<<20))})
		}, "too many different texts"},
		{"repeated-string.xlsx", func() string {
			return withParts(t, map[string]string{
				stringsFile: texts("<si><t>" + repeat("a", 200_000) + "</t></si>"),
				sheetFile:   sheetXML("<row>" + repeat(`<c t="s"><v>3</v></c>`, 1999) + "</row>"),
			})
		}, "too much text"},
		{"near-every-limit.xlsx", func() string {
			row := "<row>" + repeat("<c><v>1</v></c>", 5) + repeat(`<c t="s"><v>9</v></c>`, 2) + "</row>"
			return withParts(t, map[string]string{
				"xl/styles.xml": styles(59_000),
				stringsFile:     texts(numbered("<si><t>%020d</t></si>", 99_000)),
				sheetFile:       sheetXML(repeat(row, 95_000)),
			})
		}, "too many items"},
	}
}

func largeSaleFiles() []largeFile {
	repeat := strings.Repeat
	items := func(yaml func() string) func() string { return func() string { return settings + "items:" + yaml() } }
	return []largeFile{
		{"values.yml", items(func() string { return " [" + repeat("1,", 3<<20) + "]" }), "too many values"},
		{"comments.yml", items(func() string { return repeat("\n\n#", 2<<20) }), "too many values"},
		{"near-the-limit.yml", items(func() string {
			return " [" + repeat("{"+numbered("key%030d,", 98)+"},", 1990) + "]"
		}), "errors"},
		{"equal-keys.yml", items(func() string {
			return "\n- &a {" + repeat("sku,", 99) + "}\n" + repeat("- *a\n", 5000)
		}), "already defined"},
		{"long-alias.yml", items(func() string {
			return "\n- &a {price: 1, stock: 1, sku: a, name: " + repeat("a ", 3<<20) + "}\n" + repeat("- *a\n", 5000)
		}), "too long"},
		{"nested-aliases.yml", items(func() string {
			yaml := "\n- &a0 {sku: a}\n"
			for i := range 20 {
				yaml += fmt.Sprintf("- &a%d {<<: [%s]}\n", i+1, repeat(fmt.Sprintf("*a%d, ", i), 9))
			}
			return yaml
		}), "aliasing"},
		{"largest-sale.yml", items(func() string {
			return numbered("\n- {sku: a-%d, name: 'Tea, green: 1 - 2', price: 1, stock: 1, paused: no}", 5000)
		}), ""},
	}
}

// peakHeap returns by how many bytes the heap has grown at most while the function ran. The size includes objects that
// the garbage collector has not freed yet.
func peakHeap(run func()) uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	size := func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before := size()
	peak := before
	done := make(chan struct{})
	var sampler sync.WaitGroup
	sampler.Go(func() {
		for ticks := time.Tick(time.Millisecond); ; {
			select {
			case <-ticks:
				peak = max(peak, size())
			case <-done:
				return
			}
		}
	})
	run()
	close(done)
	sampler.Wait()
	return max(peak, size()) - before
}

// This test must not be parallel, because it measures the heap of the whole process.
func TestNoFileNeedsMoreThan200MB(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for _, file := range slices.Concat(largeCSVFiles(t), largeWorkbooks(t), largeSaleFiles()) {
		t.Run(file.name, func(t *testing.T) {
			dir := cmp.Or(*saveFiles, t.TempDir())
			path := filepath.Join(dir, file.name)
			write(t, path, file.content())
			sale, items := path, salefile.Items{}
			if filepath.Ext(path) != ".yml" {
				sale, items.File = filepath.Join(dir, "sale.yml"), path
				write(t, sale, settings)
			}
			var faults []salefile.Fault
			if peak := peakHeap(func() { faults = salefile.Read(sale, items).Faults }); peak > 200e6 {
				t.Errorf("the heap grew by %d MB", peak/1e6)
			}
			says := func(fault salefile.Fault) bool { return strings.Contains(fault.Message, file.says) }
			if slices.ContainsFunc(faults, says) != (file.says != "") {
				t.Errorf("got the faults %.300q, want %q", faults[:min(3, len(faults))], file.says)
			}
		})
	}
}
