// Spends its time in `leaf`, first in the main goroutine and then in another.
package main

//go:noinline
func leaf(x float64) float64 {
	for i := 0; i < 30000000; i++ {
		x = x*1.0000001 + 1e-9
	}
	return x
}

func worker(x float64, results chan float64) {
	results <- leaf(x)
}

func main() {
	results := make(chan float64)
	go worker(leaf(1), results)
	println(<-results)
}
