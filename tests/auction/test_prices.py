import numpy as np
import pytest

from verify.auction.prices import read_prices
from verify.errors import InputError

PRICES, WEIGHTS = [0.0, 0.25, 0.5, 1.5], [0.1, 0.2, 0.6, 0.1]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "prices.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        prices, weights = read_prices(path, **options)
        return prices.tolist(), pytest.approx(weights.tolist())

    return read


@pytest.mark.parametrize(
    "text",
    [
        "price,count\n0,1\n0.25,2\n0.5,6\n1.5,1\n",
        "\ufeffprice,count\r\n0,1\r\n0.25,2\r\n0.5,6\r\n1.5,1",
        "price,count\r0,1\r0.25,2\r0.5,6\r1.5,1\r",
        "price;count\n0;1\n0,25;2\n0,5;6\n1,5;1\n",
        "price\tcount\n0\t1\n0,25\t2\n0,5\t6\n1,5\t1\n",
        "price count\n0 1\n0.25   2\n0.5 6\n1.5 1\n",
        " Count , Market Price \n1, 0\n2, 0.25\n6, 0.5\n1, 1.5\n",
        "price,count\n\n0,1\n,\n0.25,2\n   \n0.5,6\n1.5,1\n,\n",
        "Prices, week 3\nCampaign,1458\n\nprice,count\n0,1\n0.25,2\n0.5,6\n1.5,1\n",
        "sep=;\nprice;count;\n0;1;\n0.25;2;\n0.5;6;\n1.5;1;\n",
        "0,1\n0.25,2\n0.5,6\n1.5,1\n",
        "price,n\n0,1\n0.25,2\n0.5,6\n1.5,1\n",
        'price,count\n"$0","1,000"\n"$0.25","2,000"\n"$0.50","6,000"\n"$1.50","1,000"\n',
        "price;count\n0;1.000\n0,25;2.000\n0,5;6.000\n1,5;1.000\n",
        "price,probability\n0,0.1\n0.25,0.2\n0.5,0.3\n1.5,0.1\n0.5,0.3\n0.7,0\n",
        'price,count,note\n0,1,"two\nlines"\n0.25,2,"a, b"\n0.5,6,\n1.5,1\n',
    ],
)
def test_a_histogram_reads_the_same_however_it_was_saved(read, text):
    assert read(text) == (PRICES, WEIGHTS)


@pytest.mark.parametrize(
    ("header", "row", "mark"),
    [
        ("price\n", "{}\n", "."),
        ("price\n", "{}\n", ","),
        ("price,\n", "{},\n", "."),
        ("", "{}\n", "."),
        ("Our winning bids\n\ncost\n", "{}\n", "."),
        ("Price log\nprice\n", "{}\n", "."),
        ("click,market_price\n", "0,{}\n", "."),
        ("", "0,{}\n", "."),
        ("day;bidprice;payprice\n", "2024-01-02;300;{}\n", ","),
        ("day,Price (USD)\n", "2 Jan 2024,{}\n", "."),
    ],
)
def test_a_log_gives_each_row_the_same_weight(read, header, row, mark):
    prices = ["0.5", "0.25", "0.5", "0", "0.5", "1.5", "0.5", "0.25", "0.5", "0.5"]
    assert read(header + "".join(row.format(price.replace(".", mark)) for price in prices)) == (
        PRICES,
        WEIGHTS,
    )


def test_columns_are_chosen_by_name_or_position_and_prices_are_scaled(read):
    text = "a,Paid CPM,seen\n7,50,3\n7,25,1\n"
    expected = ([0.25, 0.5], [0.25, 0.75])
    assert read(text, price_column="paid_cpm", count_column="SEEN", price_scale=100) == expected
    assert read(text, price_column="2", count_column=3, price_scale=100) == expected
    assert read("price,count\n0.25,1\n0.5,3\n", count_column="none") == ([0.25, 0.5], [0.5, 0.5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("price\n", "no row of numbers"),
        ("price\nn/a\n0.5\n0.2\n", "line 2, column 'price': 'n/a' is not a number"),
        ("nan\n0.5\n0.2\n", "line 1, column 1: 'nan'"),
        ("0.1\n0.3\nprice\n0.5\n0.2\n", "line 3"),
        ("id,price\na,0.5\n\nb,\nc,0.1\n", "line 4, column 'price': the empty cell"),
        ("price\n0.5\n-0.2\n", "line 3.*negative"),
        ("price\n0.5\n1e999\n", "line 3.*too large"),
        ("click,price\n0,0.5\n0,0,25\n1,0.5\n", "line 3 has 3 cells"),
        ('price,note\n0.5,a\n0.2,"b\n0.3,c\n', "line 3 opens a quote"),
        ("day,price\nMon,0.5\nTue,0.2\nTotal,0.7\n", "summary"),
        ("id;price\na;1.234\nb;2\n", "line 2.*1.234 or 1234"),
        ("id;price\na;0.25\nb;0,5\n", "line 3.*decimal comma"),
        ("0,25\n0,5\n0,125\n", "no header"),
        ("1,70\n2,6\n3,30\n", "no header"),
        ("bid price,floor price\n0.5,0.1\n", "--price-column"),
        ("price,seen\n0.1,5\n0.2,9\n0.3,2\n", "--count-column 'seen'"),
        ("day,click\nMon,0\nTue,1\n", "no column looks like prices"),
        ("price,count\n0.5,0\n", "add up to 0"),
        ("price\n70\n6\n", "--price-scale"),
        ("price\n0.5\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_bad_options_are_named(read, tmp_path):
    with pytest.raises(InputError, match="did you mean 'price'"):
        read("price\n0.5\n", price_column="prise")
    with pytest.raises(InputError, match="scale"):
        read("price\n0.5\n", price_scale=0)
    with pytest.raises(InputError, match="absent.csv.*No such file"):
        read_prices(tmp_path / "absent.csv")


@pytest.mark.parametrize(("separator", "mark"), [",.", ";,"])
def test_no_row_of_a_long_log_is_lost(read, separator, mark):
    cents = np.random.default_rng(0).integers(0, 120, 5000)
    rows = "".join(f"x{separator}{cent // 100}{mark}{cent % 100:02}\n" for cent in cents)
    distinct, counts = np.unique(cents, return_counts=True)
    assert read(f"id{separator}price\n{rows}") == ((distinct / 100).tolist(), (counts / 5000).tolist())
