! prints TURNS: writes so many numbers, through the Fortran runtime.
program prints
  implicit none
  character(20) :: argument
  integer :: turns, i
  call get_command_argument(1, argument)
  read(argument, *) turns
  open(10, file='/dev/null')
  do i = 0, turns - 1
    write(10, '(i0)') i ! line: write
  end do
  close(10)
end program
