# Makes a BPF program, read as hex from standard input, the only device filter of a cgroup.
# Node cannot make this system call. Perl can, and every Debian and Ubuntu system has it.
#
#   perl attach-filter.pl BPF_SYSCALL_NUMBER CGROUP
use strict;
use warnings;

# From linux/bpf.h.
use constant { LOAD => 5, ATTACH => 8, DETACH => 9, OPEN_BY_ID => 13, QUERY => 16 };
use constant { DEVICE_PROGRAM => 15, DEVICE_HOOK => 6, ALLOW_MULTI => 2, MAX_PROGRAMS => 64 };

my ($syscall, $path) = @ARGV;

sub bpf {
  my ($command, $fields) = @_;
  my $attributes = pack 'a128', $fields;
  my $result = syscall $syscall, $command, $attributes, length $attributes;
  die "bpf command $command on $path: $!\n" if $result < 0;
  return $result;
}

open my $cgroup, '<', $path or die "$path: $!\n";
my $target = fileno $cgroup;

my $ids = pack 'x' . 4 * MAX_PROGRAMS;
bpf QUERY, pack 'L4 P L', $target, DEVICE_HOOK, 0, 0, $ids, MAX_PROGRAMS;
my @former = grep { $_ } unpack 'L*', $ids;

my ($code, $licence) = (pack('H*', scalar <STDIN>), 'Apache-2.0');
my $program = bpf LOAD, pack 'L2 P P', DEVICE_PROGRAM, length($code) / 8, $code, $licence;

# ALLOW_MULTI lets containers add filters below, which can only deny more. The new filter goes on before the old come off.
bpf ATTACH, pack 'L4', $target, $program, DEVICE_HOOK, ALLOW_MULTI;
bpf DETACH, pack 'L3', $target, bpf(OPEN_BY_ID, pack 'L', $_), DEVICE_HOOK for @former;
