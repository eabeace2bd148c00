package io.crossdock.cluster.controller;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.ClusterSettings;

/**
 * The two lengths of a lease, both counted from its last renewal.
 *
 * @param routingMillis how long a node may route messages. After that it is safe to retire it, and a node whose process
 *     seems to have ended is retired then.
 * @param graceMillis how long a node that is only silent keeps its sessions, in case it comes back
 */
public record LeaseTerms(long routingMillis, long graceMillis) {
    public static LeaseTerms of(Settings settings) {
        long graceMillis = settings.get(ClusterSettings.LEASE).toMillis();
        return new LeaseTerms(
                Math.min(
                        graceMillis,
                        2 * settings.get(ClusterSettings.ELECTION_TIMEOUT).toMillis()),
                graceMillis);
    }
}
