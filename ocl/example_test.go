package ocl_test

import (
	"fmt"
	"log"

	"github.com/blocksort/blocksort/ocl"
)

func Example() {
	devices, err := ocl.Devices()
	if err != nil || len(devices) == 0 {
		log.Fatal("no OpenCL device")
	}
	program, err := ocl.Build(devices[0], `
		kernel void add(global uint *numbers, uint amount) {
			numbers[get_global_id(0)] += amount;
		}`)
	if err != nil {
		log.Fatal(err)
	}
	numbers := []uint32{1, 2, 3}
	buffer, err := ocl.Upload(devices[0], numbers)
	if err != nil {
		log.Fatal(err)
	}
	err = program.Run("add", ocl.Range{Items: buffer.Len()}, buffer, uint32(10))
	if err == nil {
		err = buffer.Download(numbers)
	}
	fmt.Println(numbers, err, buffer.Close(), program.Close())
	// Output: [11 12 13] <nil> <nil> <nil>
}

// Each work-group transposes a tile of a matrix in local memory. Only the second row of the result is downloaded.
func ExampleProgram_RunND() {
	devices, err := ocl.Devices()
	if err != nil || len(devices) == 0 {
		log.Fatal("no OpenCL device")
	}
	program, err := ocl.Build(devices[0], `
		kernel void transpose(global const int *from, global int *to, local int *tile) {
			size_t x = get_local_id(0), y = get_local_id(1), side = get_local_size(0);
			tile[y * side + x] = from[get_global_id(1) * get_global_size(0) + get_global_id(0)];
			barrier(CLK_LOCAL_MEM_FENCE);
			to[(get_group_id(0) * side + y) * get_global_size(1) + get_group_id(1) * side + x] = tile[x * side + y];
		}`)
	if err != nil {
		log.Fatal(err)
	}
	defer program.Close()
	const width, height, side = 4, 2, 2
	from, err := ocl.Upload(devices[0], []int32{1, 2, 3, 4, 5, 6, 7, 8})
	if err != nil {
		panic(err)
	}
	defer from.Close()
	to, err := ocl.NewBuffer[int32](devices[0], width*height)
	if err != nil {
		panic(err)
	}
	defer to.Close()

	tiles := ocl.NDRange{Items: []int{width, height}, GroupSize: []int{side, side}}
	if err := program.RunND("transpose", tiles, from, to, ocl.Local[int32](side*side)); err != nil {
		panic(err)
	}
	secondRow, err := to.View(height, 2*height)
	if err != nil {
		panic(err)
	}
	row := make([]int32, height)
	fmt.Println(secondRow.Download(row), row)
	// Output: <nil> [2 6]
}
