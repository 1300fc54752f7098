/* Marks for loops that must be fast on any processor that the one binary may meet. */
#ifndef DG_BASE_VECTOR_H
#define DG_BASE_VECTOR_H

/* Compiles a static function once for each width of vector; the loader picks one. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define DG_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__) && !defined(__clang__)
#define DG_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define DG_VECTORISED
#endif

/* For what a DG_VECTORISED loop calls. */
#define DG_INLINE static inline __attribute__((always_inline))

#endif
