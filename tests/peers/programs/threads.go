// Goroutines on threads of their own, with enough garbage to start the collector.
package main

import (
	"fmt"
	"runtime"
	"sync"
	"time"
)

func main() {
	runtime.GOMAXPROCS(4)
	var group sync.WaitGroup
	sums := make(chan int, 8)
	for worker := 0; worker < 8; worker++ {
		group.Add(1)
		go func(worker int) {
			defer group.Done()
			runtime.LockOSThread()
			blocks := map[int][]byte{}
			sum := 0
			for n := 0; n < 1000; n++ {
				blocks[n%50] = make([]byte, 1000+n)
				sum += len(blocks[n%50]) * worker
			}
			time.Sleep(time.Millisecond)
			sums <- sum
		}(worker)
	}
	group.Wait()
	close(sums)
	total := 0
	for sum := range sums {
		total += sum
	}
	fmt.Println(total)
}
