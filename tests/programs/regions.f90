! OpenMP thread T takes (T + 1) x 20,000 page faults in the region `touch`, in two calls.
program regions
  use iso_c_binding
  use lastprof
  use omp_lib
  implicit none
  interface
    subroutine fault(count) bind(c)
      import :: c_long
      integer(c_long), value :: count
    end subroutine
  end interface
  character(len=20) :: padded = 'touch'
  integer :: i

  !$omp parallel num_threads(3) private(i)
  do i = 1, 2
    call lastprof_region_begin(padded)
    call fault(10000_c_long * (omp_get_thread_num() + 1))
    call lastprof_region_end('touch')
  end do
  !$omp end parallel

  call lastprof_pause()
  call lastprof_region_begin('hidden')
  call lastprof_region_end('hidden')
  call lastprof_resume()
end program
