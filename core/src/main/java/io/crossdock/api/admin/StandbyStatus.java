package io.crossdock.api.admin;

import org.jspecify.annotations.Nullable;

/**
 * The standby site, as the primary knows it.
 *
 * @param enabled whether this node has the certificates to serve one
 * @param term it rises with each promotion
 * @param contact null if no standby has called a node since that node began to serve
 */
public record StandbyStatus(
        boolean enabled,
        long term,
        int forcedPromotions,
        @Nullable Contact contact) {
    /**
     * The standby's latest call, which may be some seconds out of date.
     *
     * @param copying whether it asked for all files, rather than for what is new
     * @param lagMessages how many it lacked then
     */
    public record Contact(long atMillis, int node, boolean copying, long lagMessages) {}
}
