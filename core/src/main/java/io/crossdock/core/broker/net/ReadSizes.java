package io.crossdock.core.broker.net;

import io.crossdock.core.engine.memory.FairPool;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.util.UncheckedBooleanSupplier;

/** Sizes each read by the ones before, as Netty does, and keeps it small while memory for input is short. */
@SuppressWarnings("deprecation") // Netty still takes and gives the plain handle, which it marks as deprecated.
final class ReadSizes implements RecvByteBufAllocator {
    private static final int READS_PER_TURN = 16;
    private static final int SHORT_READ_BYTES = 8 << 10;

    private final AdaptiveRecvByteBufAllocator usual = new AdaptiveRecvByteBufAllocator();
    private final FairPool memory;

    ReadSizes(FairPool memory) {
        this.memory = memory;
        usual.maxMessagesPerRead(READS_PER_TURN);
    }

    @Override
    public Handle newHandle() {
        return new Shrinking((ExtendedHandle) usual.newHandle());
    }

    private final class Shrinking extends DelegatingHandle implements ExtendedHandle {
        Shrinking(ExtendedHandle usual) {
            super(usual);
        }

        @Override
        public ByteBuf allocate(ByteBufAllocator allocator) {
            return allocator.ioBuffer(guess());
        }

        @Override
        public int guess() {
            return memory.isShort() ? Math.min(super.guess(), SHORT_READ_BYTES) : super.guess();
        }

        @Override
        public boolean continueReading(UncheckedBooleanSupplier maybeMore) {
            return ((ExtendedHandle) delegate()).continueReading(maybeMore);
        }
    }
}
