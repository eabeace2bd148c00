/**
 * The REST API. {@link io.crossdock.rest.Routes} lists what it serves. Each request has a session of its own, and stays
 * on the loop of its connection.
 */
@NullMarked
package io.crossdock.rest;

import org.jspecify.annotations.NullMarked;
