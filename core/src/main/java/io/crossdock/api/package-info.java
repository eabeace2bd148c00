/**
 * What a protocol adapter needs of the broker. An {@link io.crossdock.api.Adapter} opens listeners, turns each client
 * into a {@link io.crossdock.api.Session}, and maps its wire format to and from {@link io.crossdock.api.Message}.
 */
@NullMarked
package io.crossdock.api;

import org.jspecify.annotations.NullMarked;
