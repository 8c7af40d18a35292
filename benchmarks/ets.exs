# A leaderboard as Elixir games write it: a GenServer owns two ETS tables, and readers use them
# directly. Takes the workload file of test_peers.py and prints what replay.py does.
defmodule Board do
  use GenServer

  def init(_) do
    :ets.new(:rows, [:set, :named_table])
    :ets.new(:order, [:ordered_set, :named_table])
    {:ok, nil}
  end

  def handle_call({key, score}, _from, state) do
    with [{_, old}] <- :ets.lookup(:rows, key), do: :ets.delete(:order, old)
    row = {-score, System.os_time(:microsecond), key}
    :ets.insert(:rows, {key, row})
    :ets.insert(:order, {row})
    {:reply, :ok, state}
  end

  def run({"submit", key, score}), do: GenServer.call(Board, {key, score})
  def run({"top", _, n}), do: :ets.select(:order, [{{:"$1"}, [], [:"$1"]}], n)

  # ETS keeps no positions, so a rank is a count.
  def run({"rank", key, _}) do
    row = :ets.lookup_element(:rows, key, 2)
    :ets.select_count(:order, [{{:"$1"}, [{:<, :"$1", {:const, row}}], [true]}]) + 1
  end

  # The neighbours alone, without their ranks.
  def run({"around", key, n}) do
    row = :ets.lookup_element(:rows, key, 2)
    Enum.reverse(walk(row, n, &:ets.prev/2), [row | walk(row, n, &:ets.next/2)])
  end

  defp walk(_, 0, _), do: []

  defp walk(row, n, step) do
    case step.(:order, row) do
      :"$end_of_table" -> []
      next -> [next | walk(next, n - 1, step)]
    end
  end
end

defmodule Replay do
  def main([path, seconds]) do
    {:ok, _} = GenServer.start_link(Board, nil, name: Board)
    budget = String.to_integer(seconds) * 1_000_000_000

    for line <- File.stream!(path) do
      # A process for each line, so that one's garbage is not the next one's pause.
      Task.async(fn -> replay(String.split(line), budget) end) |> Task.await(:infinity)
    end
  end

  defp replay([name | words], budget) do
    calls =
      for [call, key, number] <- Enum.chunk_every(words, 3),
          do: {call, :binary.copy(key), String.to_integer(number)}

    if name == "load" do
      Enum.each(calls, &Board.run/1)
    else
      :persistent_term.put(:calls, calls)
      Task.async(fn -> report(name, budget) end) |> Task.await(:infinity)
    end
  end

  defp report(name, budget) do
    times = time(:persistent_term.get(:calls), System.monotonic_time(:nanosecond) + budget, [])
    IO.puts(Enum.join([name | times], " "))
  end

  defp time([], _, times), do: times

  defp time([call | calls], deadline, times) do
    start = System.monotonic_time(:nanosecond)
    Board.run(call)
    stop = System.monotonic_time(:nanosecond)
    time(if(stop > deadline, do: [], else: calls), deadline, [stop - start | times])
  end
end

Replay.main(System.argv())
