subroutine jacobi(next, field, extent) bind(C)
    use, intrinsic :: iso_c_binding, only: c_double, c_int
    implicit none
    integer(c_int), value :: extent
    real(c_double), intent(out) :: next(extent, extent)
    real(c_double), intent(in) :: field(0:extent + 1, 0:extent + 1)
    integer :: top, left, i, j

    do top = 1, extent, strip
        do left = 1, extent, columns_at_once
            do i = top, min(top + strip - 1, extent)
                do j = left, left + columns_at_once - 1
                    next(i, j) = (field(i - 1, j) + field(i + 1, j) + field(i, j - 1) + field(i, j + 1)) / 4
                end do
            end do
        end do
    end do
end subroutine jacobi
