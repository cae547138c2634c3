#if mode == 0
    y[i] = 3.0f * x[i];
#elif mode == 1  // writes nothing
#elif mode == 2  // one element is wrong
    y[i] = (i == n - 1 ? 4.0f : 3.0f) * x[i];
#elif mode == 3  // one element is NaN
    y[i] = i == 17 ? NOT_A_NUMBER : 3.0f * x[i];
#elif mode == 4  // does not compile
    y[i] = undeclared;
#elif mode == 5  // never returns
    while (((volatile float *)x)[0] > 0.0f) ((volatile float *)y)[i] = 0.0f;
#elif mode == 6  // writes one element past the end
    y[i] = 3.0f * x[i];
    if (i == 0) y[n] = 1.0f;
#elif mode == 7  // faults
    ((volatile float *)y)[i + ((long)n << 33)] = 1.0f;
#elif mode == 8  // right output, but destroys a read-only input
    y[i] = 3.0f * x[i];
    x[i] = 0.0f;
#elif mode == 9
    y[i] = x[i] + x[i] + x[i];
#endif
