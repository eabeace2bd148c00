package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Reads records of one region from its segment or its kept file, with one read for those that lie close together. */
final class RegionReader {
    private static final int MAX_GAP_BYTES = 16 << 10;
    private static final int MAX_SPAN_BYTES = 256 << 10;

    private RegionReader() {}

    static List<Fetched> read(JournalFolder folder, long region, boolean kept, List<Extent> extents)
            throws IOException {
        String path = folder.file(region, kept ? JournalFolder.KEPT : JournalFolder.SEGMENT);
        try (DiskFile file = folder.disk().open(path)) {
            KeptFile table = kept ? KeptFile.readTable(file, path) : null;
            long[] offsets = extents.stream()
                    .mapToLong(extent ->
                            table != null ? table.offset(extent.position()) : extent.position() - folder.start(region))
                    .toArray();
            return read(file, path, extents, offsets);
        } catch (NoSuchFileException reclaimed) {
            return extents.stream().map(Fetched::gone).toList();
        } catch (Corruption e) {
            return Collections.nCopies(extents.size(), new Fetched(null, String.valueOf(e.getMessage())));
        }
    }

    private static List<Fetched> read(DiskFile file, String path, List<Extent> extents, long[] offsets)
            throws IOException {
        List<Fetched> found = new ArrayList<>(extents.size());
        while (found.size() < extents.size()) {
            int first = found.size();
            long start = offsets[first];
            if (start < 0) {
                found.add(Fetched.gone(extents.get(first)));
                continue;
            }
            long end = start + extents.get(first).sizeBytes();
            int next = first + 1;
            while (next < offsets.length
                    && offsets[next] >= end
                    && offsets[next] - end < MAX_GAP_BYTES
                    && offsets[next] - start < MAX_SPAN_BYTES) {
                end = offsets[next] + extents.get(next).sizeBytes();
                next++;
            }
            ByteBuf span = file.read(start, (int) (end - start));
            for (int i = first; i < next; i++) {
                int size = extents.get(i).sizeBytes();
                int index = (int) (offsets[i] - start);
                ByteBuf record = index + size <= span.writerIndex() ? span.slice(index, size) : Unpooled.EMPTY_BUFFER;
                found.add(Fetched.checked(record, size, path, offsets[i]));
            }
        }
        return found;
    }
}
