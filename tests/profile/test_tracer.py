"""The native tracer changes nothing that a program can see, and finds the work wherever it is."""

import json
import os
import subprocess

import pytest
from profile_programs import build, edan, kinds, rows
from support import MAKESPAN, ROOT, makespan, refusal, report

SOURCE = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <makespan/region.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#define APART __attribute__((noipa))
#define CHECK(truth) if (!(truth)) printf("not so: " #truth "\n"), exit(1)
static volatile long cells[4096], handled;
static char buffer[8 << 20];
APART unsigned long mix(unsigned long x) { cells[x % 4096] += x; return x * 3 + (x >> 7); }
APART unsigned long churn(long rounds) {
    unsigned long (*volatile step)(unsigned long) = mix, x = 1;
    while (rounds--) x = step(x) ^ cells[rounds % 4096];
    return x;
}
static void count(int number) { handled++; }
extern char faulting[], illegal[];
static void skip(int number, siginfo_t *signal, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(registers[REG_RIP] == (greg_t)(number == SIGILL ? illegal : faulting));
    CHECK(number == SIGILL ? signal->si_addr == illegal : registers[REG_RCX] == 8);
    CHECK(registers[REG_RAX] == 77);
    registers[REG_RIP] += number == SIGILL ? 2 : 3;
    handled++;
}
static void *drain(void *from) { while (read((long)from, buffer, 4096) > 0) {} return 0; }
static inline __attribute__((always_inline)) long inlined(int count) {
    long sum = 0;
    for (int i = 0; i < count; i++) sum += cells[i];
    return sum;
}
APART void in_module(void) __asm__("__solver_MOD_relax");
APART void in_module(void) { cells[0]++; }
APART void in_crate(void) __asm__("_ZN4mesh6refine17h0123456789abcdefE");
APART void in_crate(void) { cells[0]++; }
APART void of_trait(void)
    __asm__("_ZN50_$LT$mesh..Grid$LT$T$GT$$u20$as$u20$mesh..Walk$GT$4walk17h0123456789abcdefE");
APART void of_trait(void) { cells[1]++; }
APART void in_impl(void) __asm__("_ZN4mesh19_$LT$impl$u20$G$GT$3cut17h0123456789abcdefE");
APART void in_impl(void) { cells[2]++; }
APART void step(int number) { for (int i = 0; i < number; i++) cells[0]++; }
APART void nested(int depth) { if (depth) nested(depth - 1); else churn(20000); cells[1]++; }
APART int constant(void) { return 1000; }
static void *await_change(void *old) { while (constant() == (long)old) {} return 0; }
int main(int argc, char **argv) {
#define IS(name) !strcmp(argv[1], name)
    if (IS("signals")) {
        signal(SIGALRM, count);
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, 0);
        unsigned long sum = 0;
        for (int i = 0; i < 20 || handled < 200; i++) {
            memset((void *)cells, 0, sizeof cells);
            unsigned long again = churn(5000);
            CHECK(!i || again == sum);
            sum = again;
        }
    }
    if (IS("faults")) {
        struct sigaction action = {.sa_sigaction = skip, .sa_flags = SA_SIGINFO};
        sigset_t mask;
        sigaction(SIGSEGV, &action, 0), sigaction(SIGILL, &action, 0), signal(SIGTRAP, count);
        __asm__ volatile("faulting: mov (%%rcx), %%rdx; illegal: ud2; int3"
                         :: "a"(77), "c"(8) : "rdx");
        sigfillset(&mask), sigprocmask(SIG_SETMASK, &mask, 0), churn(100000);
        sigprocmask(SIG_SETMASK, 0, &mask);
        CHECK(handled == 3 && sigismember(&mask, SIGTRAP));
    }
    if (IS("rewrite")) {
        unsigned char *code = mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        for (int i = 0; i < 100; i++) {
            memcpy(code, (char[]){0xB8, i / 2, 0, 0, 0, 0xC3}, 6);
            CHECK(((int (*)(void))code)() == i / 2);
        }
    }
    if (IS("patch")) { /* code in a file, while another thread runs it */
        char *page = (char *)((long)constant & -4096);
        unsigned char *low_byte = (unsigned char *)memchr(constant, 0xB8, 8) + 1;
        for (long value = 1000; value < 1010; value++) {
            pthread_t thread;
            CHECK(constant() == value && !pthread_create(&thread, 0, await_change, (void *)value));
            churn(1000);
            CHECK(!mprotect(page, 8192, PROT_READ | PROT_WRITE | PROT_EXEC));
            ++*low_byte;
            CHECK(!mprotect(page, 8192, PROT_READ | PROT_EXEC) && !pthread_join(thread, 0));
        }
    }
    if (IS("carry")) { /* a flag that lives through several blocks */
        long sum = 0, rounds = 5000000;
        __asm__("stc; 1: jmp 2f; 2: adc $0, %0; stc; dec %1; jnz 1b" : "+r"(sum), "+r"(rounds));
        CHECK(sum == 5000000);
    }
    if (IS("transfers")) {
        int ends[2], random = open("/dev/urandom", O_RDONLY);
        pthread_t thread;
        CHECK(!pipe(ends) && !pthread_create(&thread, 0, drain, (void *)(long)ends[0]));
        struct iovec parts[] = {{buffer, 3}, {buffer, sizeof buffer}, {buffer, 1 << 20}};
        for (int i = 0; i < 3; i++) {
            if (!fork()) usleep(1000), _exit(0); /* SIGCHLD is ignored, so it interrupts nothing */
            CHECK(write(ends[1], buffer, sizeof buffer) == sizeof buffer);
            CHECK(writev(ends[1], parts, 3) == sizeof buffer + (1 << 20) + 3);
            CHECK(read(random, buffer, sizeof buffer) == sizeof buffer);
        }
        if (!fork()) usleep(1000), _exit(0);
        CHECK(epoll_wait(epoll_create(1), &(struct epoll_event){0}, 1, 100) == 0);
    }
    if (IS("daemon") && !fork()) {
        for (;;) {
            FILE *status = fopen("/proc/self/status", "r");
            buffer[fread(buffer, 1, 4096, status)] = 0, fclose(status), usleep(1000);
            if (strstr(buffer, "TracerPid:\t0")) break;
        }
        step(1), puts("still here");
        return 0;
    }
    if (IS("forbid")) {
        struct sock_filter rules[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
            BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
        execv(argv[2], argv + 2);
    }
    if (IS("names")) {
        for (int i = 1; i <= 3; i++) churn(100), cells[9] = inlined(argc * 500 * i);
        MAKESPAN_BEGIN(marked);
        step(300);
        MAKESPAN_END(marked);
        step(5), in_module(), in_crate();
        of_trait();
        in_impl();
    }
    if (IS("late")) for (int i = 0; i < 300; i++) churn(300000), step(i);
    if (IS("nested")) for (int i = 0; i < 9; i++) nested(i % 3);
    if (IS("long")) printf("%lx\n", churn(60000000));
    return 0;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("tracer"), SOURCE, "-O2", f"-I{ROOT}/include")


@pytest.mark.parametrize("mode", ["signals", "faults", "rewrite", "transfers"])
def test_a_traced_program_sees_no_change(program, mode):
    assert subprocess.run([program, mode]).returncode == 0
    verdict = edan("--", program, mode)
    assert (verdict["exit_status"], verdict["complete"]) == (0, True)


@pytest.mark.parametrize("mode", ["signals", "faults", "rewrite", "patch", "carry"])
def test_nor_does_one_whose_instructions_are_only_counted(program, mode):
    done = makespan("profile", "--model", "edan", "--skip", "1000G", "--", program, mode, status=2)
    assert done.stdout == "" and "before --skip had passed" in done.stderr


# It has no C library, so it runs the same instructions each time. Each fault is in mid-block.
BARE_SOURCE = r"""
__asm__(".globl _start; _start: lea action(%rip), %rsi; mov $4, %edi; xor %edx, %edx;"
        "mov $8, %r10d; mov $13, %eax; syscall; mov $100, %ebx;"  /* rt_sigaction for SIGILL */
        "round: mov $10000, %ecx;"
        "1: loop 1b; mov $50000, %ebp;"
        "2: call leaf; sub $1, %ebp; jnz 2b;"
        "lea -64(%rsp), %rdi; mov $9, %ecx; rep stosb;"
        "nop; nop; ud2; nop; dec %ebx; jnz round;"
        "mov $60, %eax; xor %edi, %edi; syscall;"
        "leaf: ret;"
        "handler: addq $2, 168(%rdx); ret;"  /* the saved rip */
        "restorer: mov $15, %eax; syscall;"
        ".data; action: .quad handler, 0x04000004, restorer, 0; .text");
"""


def test_skipped_instructions_are_counted_exactly(tmp_path):
    """The oracle logs them all, to warm the caches. They are more than one allowance."""
    bare = build(tmp_path, BARE_SOURCE, "-nostdlib", "-static")
    counted, logged = (
        refusal("profile", "--skip", "1G", "--warm", warm, "--", bare) for warm in (1, "1G")
    )
    assert counted == logged and "after 21,00" in counted


def test_nor_does_one_that_is_sampled(program):
    assert report("profile", "--hot", "--time", 600, "--", program, "transfers")["exit_status"] == 0


def test_a_daemon_lives_on_without_our_breakpoints(program):
    line = (
        "--warm",
        1,
        "--function",
        "step",
        "--",
        "sh",
        "-c",
        f"{program} daemon; {program} names",
    )
    assert makespan("profile", "--model", "edan", *line).stdout == "still here\n"


def test_where_ptrace_is_forbidden_the_way_out_is_given(program):
    line = [program, "forbid", MAKESPAN, "profile", "--", "true"]
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # that needs ptrace too
    done = subprocess.run(line, capture_output=True, text=True, env=environment)
    assert done.returncode == 2 and "SYS_PTRACE" in done.stderr and "--tracer qemu" in done.stderr


@pytest.mark.parametrize("warm", ["1", "1M"])
def test_inlined_functions_and_regions(program, warm):
    def measure(*window):
        return edan("--warm", warm, "--function", *window, "--", program, "names")

    whole, second = measure("inlined"), measure("inlined", "--skip", 1, "--calls", 1)
    assert (whole["calls"], whole["loads"], second["loads"]) == (3, 6000, 2000)
    assert measure("marked")["stores"] == 300 + 1  # and the call's


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("RELAX", "solver::relax"),
        ("refine", "mesh::refine"),
        ("Grid::walk", "<mesh::Grid<T> as mesh::Walk>::walk"),
        ("mesh::cut", "mesh::<impl G>::cut"),
    ],
)
def test_names_in_fortran_and_rust(program, name, shown):
    assert list(rows(edan("--function", name, "--", program, "names"), "functions")) == [shown]


def test_a_late_call_is_reached_without_tracing_the_way(program):
    verdict = edan("--function", "step", "--skip", 299, "--calls", 1, "--", program, "late")
    assert verdict["stores"] == 299


def test_recursion_within_a_skipped_call_is_no_call(program):
    verdict = edan(
        "--warm", 1, "--function", "nested", "--skip", 5, "--calls", 1, "--", program, "nested"
    )
    assert rows(verdict, "functions")["nested"]["memory_work"] == 3 * (2 + 2)


def test_a_script_is_followed_to_its_programs(program, tmp_path):
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/sh\n{program} names | cat\nexec {program} names\n")
    script.chmod(0o755)
    verdict = edan("--function", "step", "--", script)
    assert (verdict["calls"], verdict["stores"], verdict["complete"]) == (4, 610, True)
    assert "no function" in refusal("profile", "--function", "absent", "--", script)


def test_a_long_run_is_estimated_from_windows(program, tmp_path):
    """How near the estimate is depends on the clock, so bench/ shows that."""
    done = makespan("profile", f"--json={tmp_path}/r.json", "--", program, "long")
    assert done.stdout == subprocess.check_output([program, "long"], text=True)
    verdict = json.loads((tmp_path / "r.json").read_text())
    assert verdict["estimated"] and verdict["complete"] and "estimates" in done.stderr
    assert verdict["instructions_low"] < verdict["instructions"] < verdict["instructions_high"]
    functions = rows(verdict, "functions")
    assert functions["mix"]["instructions"] > 0.3 * verdict["instructions"]
    assert sum(row["instructions"] for row in functions.values()) == pytest.approx(
        verdict["instructions"], rel=0.001
    )
    assert verdict["traced_share"] < 0.5 and len(rows(verdict, "phases")) > 10
    assert not kinds(verdict) & {"untraced"}


# The loop has a branch, and an operand relative to rip. Each handler checks the registers that a
# loop copy would take for itself. The loop ends in a fault, whose handler lets it go on.
TIGHT_SOURCE = r"""
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
enum { BYTES = 8 << 20 };
extern char first[], last[];
long step = 3, faults;
static char *bytes;
static void check(int number, siginfo_t *signal, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int is_inside = registers[REG_RIP] >= (greg_t)first && registers[REG_RIP] < (greg_t)last;
    if (is_inside && (registers[REG_R15] != 15 || registers[REG_RDI] != 7)) abort();
    if (number != SIGSEGV) return;
    if (registers[REG_RIP] != (greg_t)first || signal->si_addr != bytes + BYTES) abort();
    registers[REG_RIP] = (greg_t)last, faults++;
}
int main(void) {
    struct sigaction action = {.sa_sigaction = check, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, 0), sigaction(SIGALRM, &action, 0);
    bytes = mmap(0, BYTES + 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    mprotect(bytes + BYTES, 4096, 0);
    for (long i = 0; i < BYTES; i += 4096) bytes[i] = 1;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 3000}, {0, 3000}}, 0);
    for (int round = 0; round < 50; round++) {
        register long fifteen __asm__("r15") = 15;
        long sum = 0, seven = 7, at = (long)bytes;
        __asm__ volatile("first: cmpb $0, (%1); jne 1f; add step(%%rip), %0;"
                         "1: inc %1; jmp first; last:"
                         : "+a"(sum), "+c"(at), "+r"(fifteen), "+D"(seven) :: "memory");
        if (sum != 3 * (BYTES - BYTES / 4096) || fifteen != 15 || seven != 7) abort();
    }
    printf("%ld\n", faults);
}
"""


def test_a_tight_loop_is_timed_by_a_copy_and_sees_no_change(tmp_path):
    """A landmark would slow this loop. How near the estimate is, bench/ shows."""
    tight = build(tmp_path, TIGHT_SOURCE)
    assert makespan("profile", f"--json={tmp_path}/r.json", "--", tight).stdout == "50\n"
    verdict = json.loads((tmp_path / "r.json").read_text())
    assert verdict["exit_status"] == 0 and verdict["timed_windows"] > 0
