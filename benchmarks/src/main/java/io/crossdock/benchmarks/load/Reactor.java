package io.crossdock.benchmarks.load;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Non-blocking connections on one selector. One thread at a time: first the one that sets the workload up, then the
 * one that {@link Load#drive} starts. All connections read into one buffer, which so stays in the CPU's cache.
 */
public final class Reactor implements AutoCloseable {
    private static final int READ_BYTES = 256 << 10;
    private static final long POLL_MILLIS = 50;

    private final Selector selector;
    private final ByteBuffer input = ByteBuffer.allocateDirect(READ_BYTES);
    private final Deque<Wire> unflushed = new ArrayDeque<>();
    private final List<Wire> wires = new ArrayList<>();

    private @Nullable SSLContext tls;

    public Reactor() throws IOException {
        selector = Selector.open();
    }

    /** Applies to the connections that are made from now on. */
    public void useTls(SSLContext context) {
        tls = context;
    }

    /** The reader takes whole frames from the buffer it is given, and leaves the position at the first partial one. */
    public Wire connect(InetSocketAddress address, int outputBytes, Consumer<ByteBuffer> reader) throws IOException {
        SocketChannel channel;
        try {
            channel = SocketChannel.open(address);
        } catch (IOException e) {
            throw new BenchmarkFailure(
                    "cannot connect to %s:%d: %s".formatted(address.getHostString(), address.getPort(), e.getMessage()),
                    e);
        }
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        ByteChannel bytes = tls == null ? channel : new TlsChannel(channel, tls);
        channel.configureBlocking(false);
        SelectionKey key = channel.register(selector, SelectionKey.OP_READ);
        Wire wire = new Wire(key, bytes, outputBytes, reader, unflushed);
        key.attach(wire);
        wires.add(wire);
        return wire;
    }

    /** Writes what is pending, then reads what has come. Returns whether any connection was ready. */
    boolean poll(boolean mayWait) throws IOException {
        for (Wire wire = unflushed.poll(); wire != null; wire = unflushed.poll()) {
            wire.flush();
        }
        return (mayWait ? selector.select(this::serve, POLL_MILLIS) : selector.selectNow(this::serve)) > 0;
    }

    private void serve(SelectionKey key) {
        Wire wire = (Wire) key.attachment();
        try {
            if (key.isWritable()) {
                wire.flush();
            }
            if (key.isReadable()) {
                wire.read(input);
            }
        } catch (IOException e) {
            throw new BenchmarkFailure("a connection to the broker failed: " + e.getMessage(), e);
        }
    }

    /** Polls until the condition holds, and fails if the broker falls silent first. */
    public void await(String what, BooleanSupplier condition) throws IOException {
        long heardNanos = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (poll(true)) {
                heardNanos = System.nanoTime();
            } else if (System.nanoTime() - heardNanos > Load.STALL_LIMIT.toNanos()) {
                throw new BenchmarkFailure("the broker fell silent while we waited for " + what);
            }
        }
    }

    /** Polls once without waiting, which throws if the broker has closed a connection. */
    public void requireConnected() throws IOException {
        poll(false);
    }

    @Override
    public void close() throws IOException {
        selector.close();
        for (Wire wire : wires) {
            wire.close();
        }
    }
}
