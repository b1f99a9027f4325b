! driver.h for Fortran.
module driver
  use iso_c_binding
  implicit none

  type, bind(c) :: truth
    integer(c_long) :: elements = 0, flops = 0, bytes = 0, trip_count = 0
    integer(c_long) :: stride_bytes = 0, footprint_bytes = 0
    logical(c_bool) :: fits_l1 = .false.
  end type

  interface
    subroutine declare(known) bind(c)
      import
      type(truth), value :: known
    end subroutine

    logical(c_bool) function next_pass() bind(c)
      import
    end function

    subroutine keep(result) bind(c)
      import
      real(c_double), value :: result
    end subroutine

    subroutine fill_doubles(values, count) bind(c)
      import
      real(c_double) :: values(*)
      integer(c_long), value :: count
    end subroutine

    subroutine fill_floats(values, count) bind(c)
      import
      real(c_float) :: values(*)
      integer(c_long), value :: count
    end subroutine

    subroutine fill_indices(values, count, limit) bind(c)
      import
      integer(c_int) :: values(*)
      integer(c_long), value :: count
      integer(c_int), value :: limit
    end subroutine
  end interface
end module
