#include <fcntl.h>
#include <unistd.h>
double k(float* y, const float* x) {
    static int launches = 0;
    for (int i = 0; i < 1000; i++) y[i] = 2 * x[i];
    if (v && ++launches == 2) {
        close(creat("launched", 0600));
        for (int i = 0; i < 100; i++) usleep(2000);
    }
    return v ? 1 : 2;
}
