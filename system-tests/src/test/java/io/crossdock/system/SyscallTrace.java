package io.crossdock.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A broker's writes and syncs, as strace saw them. A thread stands still until strace has recorded it, so the order of the
 * lines is an order of cause and effect.
 */
final class SyscallTrace {
    /** The target is a file's path or a socket's addresses. A call that failed, or never returned, has no end. */
    record Call(String name, String target, String data, Instant time, int startLine, int endLine) {}

    private static final int NEVER = Integer.MAX_VALUE;
    private static final Pattern LINE = Pattern.compile("(\\d+) +(\\d+)\\.(\\d{6}) (.*)");
    private static final Pattern START = Pattern.compile("(\\w+)\\((?:\\d+<(.*?)>(?=[,) ]))?(.*)");
    private static final Pattern SUCCESS = Pattern.compile("\\) += \\d+");
    private static final Pattern TEXT = Pattern.compile("\"([^\"]*)\"");

    private final List<Call> calls = new ArrayList<>();

    /** Each sync is held back a little, so that whatever does not wait for it overtakes it. */
    static String[] command(Path file) {
        return new String[] {
            Program.require("strace"),
            "--follow-forks",
            "--seccomp-bpf",
            "--quiet=all",
            "--signal=none",
            "--trace=pwrite64,write,writev,sendto,sendmsg,fdatasync,fsync,/^rename",
            "--inject=fdatasync:delay_enter=10ms",
            "--absolute-timestamps=unix,us",
            "--decode-fds=all",
            "--strings-in-hex=all",
            "--string-limit=16384",
            "--output=" + file
        };
    }

    SyscallTrace(Path file) throws IOException {
        Map<String, Call> unfinished = new HashMap<>();
        List<String> lines = Files.readAllLines(file, ISO_8859_1);
        for (int number = 0; number < lines.size(); number++) {
            Matcher line = LINE.matcher(lines.get(number));
            if (!line.matches()) {
                continue;
            }
            String thread = line.group(1);
            Matcher start = START.matcher(line.group(4));
            if (start.matches()) {
                StringBuilder data = new StringBuilder();
                TEXT.matcher(start.group(3)).results().forEach(text -> data.append(unescape(text.group(1))));
                Instant time =
                        Instant.ofEpochSecond(Long.parseLong(line.group(2)), Long.parseLong(line.group(3)) * 1_000);
                unfinished.put(
                        thread,
                        new Call(
                                start.group(1),
                                unescape(Objects.requireNonNullElse(start.group(2), "")),
                                data.toString(),
                                time,
                                number,
                                NEVER));
            }
            Call call = line.group(4).endsWith("<unfinished ...>") ? null : unfinished.remove(thread);
            if (call != null) {
                int end = SUCCESS.matcher(line.group(4)).find() ? number : NEVER;
                calls.add(new Call(call.name, call.target, call.data, call.time, call.startLine, end));
            }
        }
        calls.addAll(unfinished.values());
    }

    private static String unescape(String text) {
        return text.startsWith("\\x") ? new String(HexFormat.of().parseHex(text.replace("\\x", "")), ISO_8859_1) : text;
    }

    /** In the order in which they began. A rename has no target, and both its paths as its data. */
    Stream<Call> calls() {
        return calls.stream().sorted(Comparator.comparingInt(Call::startLine));
    }

    /** The line at which the broker began its last such write to a client of the port, within that time. */
    int answer(int port, Pattern bytes, Instant from, Instant until) {
        return calls.stream()
                .filter(call -> call.target.contains(":" + port + "->")
                        && !call.time.isBefore(from)
                        && !call.time.isAfter(until)
                        && bytes.matcher(call.data).find())
                .mapToInt(Call::startLine)
                .max()
                .orElseThrow(() -> new AssertionError("the trace has no acknowledgement on the port " + port));
    }

    /** For each journal that got the text, the line at which the first sync ended that began after it was written. */
    Map<Path, Integer> syncsOf(String text) {
        Map<Path, Integer> synced = new HashMap<>();
        for (Call write : calls) {
            if (write.name.equals("pwrite64") && write.target.endsWith(".segment") && write.data.contains(text)) {
                Optional<Call> sync = calls.stream()
                        .filter(call -> call.name.endsWith("sync")
                                && call.target.equals(write.target)
                                && call.startLine > write.endLine)
                        .findFirst();
                synced.putIfAbsent(
                        Path.of(write.target).getParent(),
                        sync.map(Call::endLine).orElse(NEVER));
            }
        }
        return synced;
    }
}
