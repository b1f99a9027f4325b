! Allocates and writes through the Fortran runtime.
program probed
  implicit none
  real(8), allocatable :: field(:)
  allocate(field(250000)) ! line: allocate
  call random_number(field)
  open(10, file='field.bin', access='stream', form='unformatted')
  write(10) field ! line: write
  close(10)
end program
