"""Whole commands beside their peers: make bench ARGS=--help"""
