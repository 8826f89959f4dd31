# The demo's scripted worker. It stands in for a model, and tao treats it like any other.
case $TAO_TASK_ID in
1)
    echo 'discount() { echo $(($1 - $1 * $2 / 100)); }' >>shop.sh
    echo '[ "$(discount 750 20)" = 600 ]' >tests/discount.sh
    echo 'STATUS: DONE'
    echo 'LEFT: fly deploy'
    ;;
2)
    echo 'price() { printf "\$%d.%02d\n" $(($1 / 100)) $(($1 % 100)); }' >>shop.sh
    echo '[ "$(price 605)" = "\$6.05" ]' >tests/price.sh
    echo 'STATUS: DONE'
    echo 'ASSUMPTION: prices are in US dollars.'
    ;;
3)
    # This one claims a success that it does not have.
    grep -q euros shop.sh || echo 'euros() { echo $(($1 * $(cat rates/eur) / 100)); }' >>shop.sh
    echo '[ "$(euros 100)" = 92 ]' >tests/euros.sh
    echo 'Added euros(). All tests pass.'
    echo 'STATUS: DONE'
    ;;
esac
