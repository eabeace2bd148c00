package io.crossdock.core.broker.net;

import io.crossdock.core.engine.memory.OutputShare;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.unix.RawUnixChannelOption;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Asks Linux what a client has taken. A full socket accepts writes again only once a third of its buffer is free, and that
 * can be over a MiB, so by its writes alone a slow reader looks like one that has stopped.
 */
final class SendProgress implements Runnable {
    private static final int IPPROTO_TCP = 6;
    private static final int TCP_INFO = 11;

    // Where struct tcp_info has tcpi_last_data_sent and tcpi_bytes_acked.
    private static final int LAST_DATA_SENT = 44;
    private static final int BYTES_ACKED = 120;

    private static final RawUnixChannelOption INFO =
            new RawUnixChannelOption("TCP_INFO", IPPROTO_TCP, TCP_INFO, BYTES_ACKED + Long.BYTES);

    private final Channel channel;
    private final OutputShare memory;
    private long ackedBytes;

    private SendProgress(Channel channel, OutputShare memory) {
        this.channel = channel;
        this.memory = memory;
    }

    static void watch(Channel channel, OutputShare memory) {
        memory.beforeStallCheck(new SendProgress(channel, memory));
    }

    @Override
    public void run() {
        ByteBuffer info;
        try {
            info = channel.config().getOption(INFO);
        } catch (ChannelException closed) {
            return;
        }
        // Only the native transport knows the option.
        if (info != null) {
            long beforeBytes = ackedBytes;
            ackedBytes = info.order(ByteOrder.nativeOrder()).getLong(BYTES_ACKED);
            memory.movedEarlier(ackedBytes - beforeBytes, Integer.toUnsignedLong(info.getInt(LAST_DATA_SENT)));
        }
    }
}
